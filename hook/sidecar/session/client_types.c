#include "hook/sidecar/clients/client.h"
#include "hook/sidecar/clients/plugin/plugin.h"

extern const tug_client_type tug_smd_client, tug_stream_client;
extern const tug_client_type tug_distance_client, tug_force_client, tug_position_client,
    tug_wall_client;
extern const tug_client_type tug_remote_client, tug_plumed_client;

const tug_client_type *const tug_client_types[] = {
    &tug_smd_client,      &tug_stream_client,
    &tug_distance_client, &tug_force_client,
    &tug_position_client, &tug_wall_client,
    &tug_plugin_client,   &tug_remote_client,
    &tug_plumed_client,   NULL,
};
