/* A library that uses OpenCL, for plugin_host to load and unload along with the loader. */
#include "rig.h"

void plugin_run(void);

void plugin_run(void)
{
	struct rig rig = rig_open();

	for (int i = 0; i < 100; i++)
		rig_launch(&rig, NULL, NULL);
	fact("launches_run", rig_launches_run(&rig));
	rig_close(&rig);
}
