/*
 * What an observed program and `ferry compare` say to each other. Each launch is one connection to
 * a local socket: the program announces the launch, and answers requests until it is told to leave.
 * Both ends are on one machine, so structs travel as they are.
 */
#ifndef FY_OBSERVER_WIRE_H
#define FY_OBSERVER_WIRE_H

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include <ferry/dtype.h>

/* Holds the socket's name in Linux's abstract namespace, which leaves no file behind. */
#define FY_OBSERVER_VARIABLE "FERRY_OBSERVER"

enum {
    FY_WIRE_VERSION = 1,
    FY_WIRE_ABSENT = -1 /* in place of a parameter's index */
};

/* After it come the parameters' places, their bytes, the entry's name and the description. */
typedef struct fy_wire_launch {
    uint32_t version;
    uint32_t grid[3], block[3], shared, cooperative;
    uint32_t parameter_count, parameter_bytes;
    uint32_t entry_size;       /* with its NUL */
    uint32_t description_size; /* 0 if nothing is known of the kernel */
} fy_wire_launch;

typedef struct fy_wire_place {
    uint32_t offset, size;
} fy_wire_place;

typedef enum fy_wire_owner {
    FY_WIRE_USERS,
    FY_WIRE_NUMBAS,        /* one that Numba launches for an assignment, a reduction or a ufunc */
    FY_WIRE_PERHAPS_NUMBAS /* it has the name and the types of such a one, and no module */
} fy_wire_owner;

/* A description starts with this, and the function's name with a NUL. Its parts follow. */
typedef struct fy_wire_description {
    uint32_t owner;
    int32_t parameter_count; /* that the parts cover; FY_WIRE_ABSENT if the types are not known */
    uint32_t part_count;
} fy_wire_description;

typedef enum fy_wire_form {
    FY_WIRE_SCALAR,
    FY_WIRE_ARRAY, /* a record is one of no axes */
    FY_WIRE_POINTER
} fy_wire_form;

/* An argument, or a member of a tuple. Its name and its dtype's follow, each with a NUL. Either is
 * empty if it is not known. */
typedef struct fy_wire_part {
    uint32_t form, position, ndim;
    uint32_t element_strides; /* the strides count elements, and not bytes */

    /* The indices of parameters. */
    int32_t value, value_count; /* a scalar's, or the address */
    int32_t shape;              /* the first length; the strides follow the lengths */
    int32_t itemsize, offset;
} fy_wire_part;

typedef enum fy_wire_verb {
    FY_WIRE_LOCATE, /* the answer is the fy_wire_extent that holds `address` */
    FY_WIRE_READ,   /* the answer is `count` elements from number `first`, in C order */
    FY_WIRE_RUN,    /* the answer is a fy_wire_outcome */
    FY_WIRE_LEAVE   /* the launch runs, if it has not yet, and the program goes on */
} fy_wire_verb;

typedef struct fy_wire_array {
    uint64_t address;
    int64_t itemsize, ndim, shape[FERRY_MAX_NDIM], strides[FERRY_MAX_NDIM];
} fy_wire_array;

typedef struct fy_wire_request {
    int64_t verb, first, count;
    fy_wire_array array;
} fy_wire_request;

typedef struct fy_wire_extent {
    uint64_t base, size; /* zeros if there is no such allocation */
} fy_wire_extent;

typedef struct fy_wire_outcome {
    int32_t status;
    char message[1020];
} fy_wire_outcome;

/* What fresh memory holds at an address while it is observed. It varies with the address so that no
 * array of one repeated byte passes for memory that was never written. */
static inline unsigned char fy_wire_unwritten(uint64_t address)
{
    return (unsigned char)(0xe7d3abcdU >> 8 * (address % 4));
}

/* Anyone can reach an abstract socket, so each end checks who is at the other. */
static inline bool fy_wire_is_own(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* These give false if the other end has gone. */

static inline bool fy_wire_send(int socket, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

static inline bool fy_wire_receive(int socket, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)data + done, size - done, MSG_WAITALL);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

#endif
