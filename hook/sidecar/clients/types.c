#include "hook/sidecar/client.h"
#include "hook/sidecar/clients/plugin.h"

extern const tug_client_type tug_smd_client, tug_stream_client;

const tug_client_type *const tug_client_types[] = {
    &tug_smd_client,
    &tug_stream_client,
    &tug_plugin_client,
    NULL,
};
