/* Reads a sensor, filters the readings and logs them to a page in memory. */
#ifndef LOGGER_H
#define LOGGER_H

/* Handles one batch of readings. */
void logger_step(void);

#endif
