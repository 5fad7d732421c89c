/* A thread of the driver's that is at work as the program exits: see SCRIPTED_AT_EXIT. */
#pragma once

/* Called once, on the thread that has started the layer. */
void compiler_arm(void);
