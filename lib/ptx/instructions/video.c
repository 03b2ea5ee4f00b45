/* The rows of the video instructions. */
#include "ptx/meanings/video.h"
#include "ptx/instructions/rows.h"

/* Both sources have the same type. */
#define ROWS(name)                                                    \
    {#name, "u32|s32 u32 u32 sat|add?", "daaa", FY_PTX_MEANS(name)},  \
    {                                                                 \
#name, "u32|s32 s32 s32 sat|add?", "daaa", FY_PTX_MEANS(name) \
    }

const fy_ptx_row fy_ptx_video_rows[] = {
    ROWS(vadd2),  ROWS(vadd4),  ROWS(vsub2),     ROWS(vsub4),
    ROWS(vavrg2), ROWS(vavrg4), ROWS(vabsdiff2), ROWS(vabsdiff4),
    ROWS(vmin2),  ROWS(vmin4),  ROWS(vmax2),     ROWS(vmax4),
    {0},
};
