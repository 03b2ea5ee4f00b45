/* The launches of a graph. This is an entry of the recorder. */
#ifndef FY_GRAPH_LAUNCHES_H
#define FY_GRAPH_LAUNCHES_H

#include "driver/launch/launch.h"

FERRY_CHECKED ferry_status fy_record_launch(const fy_work *work, const fy_launch_request *request);

#endif
