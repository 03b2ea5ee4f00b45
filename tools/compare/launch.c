#include "tools/compare/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *take_string(const char **cursor)
{
    const char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}

static verdict read_description(launch *self, const char *cursor)
{
    memcpy(&self->description, cursor, sizeof self->description);
    cursor += sizeof self->description;
    self->name = take_string(&cursor);
    self->parts = calloc((size_t)self->description.part_count + 1, sizeof *self->parts);
    if (!self->parts)
        return GIVE_UP("out of memory");
    for (part *each = self->parts; each < self->parts + self->description.part_count; each++) {
        memcpy(&each->wire, cursor, sizeof each->wire);
        cursor += sizeof each->wire;
        each->name = take_string(&cursor);
        const char *dtype = take_string(&cursor);
        if (*dtype && ferry_dtype_parse(dtype, &each->dtype) != FERRY_OK)
            return GIVE_UP("%s", ferry_last_error());
    }
    return AGREE;
}

verdict launch_receive(launch *self, program *from)
{
    fy_wire_launch *header = &self->header;
    UNLESS_SETTLED(program_receive(from, header, sizeof *header));
    if (header->version != FY_WIRE_VERSION)
        return GIVE_UP("%s uses another release of ferry than this command", from->title);
    size_t places_size = header->parameter_count * sizeof *self->places;
    size_t size =
        places_size + header->parameter_bytes + header->entry_size + header->description_size;
    self->body = malloc(size);
    if (!self->body)
        return GIVE_UP("out of memory");
    UNLESS_SETTLED(program_receive(from, self->body, size));

    self->places = (const fy_wire_place *)self->body;
    self->parameters = self->body + places_size;
    self->name = self->entry = self->parameters + header->parameter_bytes;
    self->description.parameter_count = FY_WIRE_ABSENT;
    return header->description_size ? read_description(self, self->entry + header->entry_size)
                                    : AGREE;
}

void launch_clear(launch *self)
{
    for (size_t i = 0; self->parts && i < self->description.part_count; i++)
        ferry_release(self->parts[i].dtype);
    free(self->parts);
    free(self->body);
    *self = (launch){0};
}

int64_t launch_integer(const launch *self, int32_t parameter)
{
    int64_t value = 0;
    const fy_wire_place *place = &self->places[parameter];
    memcpy(&value, self->parameters + place->offset,
           place->size < sizeof value ? place->size : sizeof value);
    return value;
}

/* A program that launches a module's function itself knows only the mangled name. */
static bool is_mangled_in(const launch *bare, const char *name)
{
    char mangled[512];
    snprintf(mangled, sizeof mangled, "%zu%s", strlen(name), name);
    return !bare->header.description_size && strstr(bare->entry, mangled);
}

bool launches_name_one_kernel(const launch both[SIDES])
{
    return strcmp(both[ORIGINAL].name, both[PORT].name) == 0 ||
           strcmp(both[ORIGINAL].entry, both[PORT].entry) == 0 ||
           is_mangled_in(&both[ORIGINAL], both[PORT].name) ||
           is_mangled_in(&both[PORT], both[ORIGINAL].name);
}

bool launches_start_alike(const launch both[SIDES], uint32_t count)
{
    if (both[ORIGINAL].header.parameter_count < count || both[PORT].header.parameter_count < count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (both[ORIGINAL].places[i].size != both[PORT].places[i].size)
            return false;
    return true;
}
