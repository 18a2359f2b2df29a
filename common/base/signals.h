/* SIGINT, SIGTERM and SIGHUP end a run cleanly. Only a second Ctrl-C ends it at once. */
#pragma once

/* Also turns a closed pipe or a file size limit into a write error. */
void signals_catch(void);
/* The signal that asked us to stop, or 0. */
int signal_received(void);
/* Becomes readable when a signal arrives, so that a wait cannot miss one; -1 if not catching. */
int signal_descriptor(void);
/* "SIGINT". */
const char *signal_name(int number);
