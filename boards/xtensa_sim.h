/* The interrupts of the Xtensa boards, for their vectors, their driver and test programs. Numbers
 * and levels are those of each core's configuration in QEMU. */
#ifndef XTENSA_SIM_H
#define XTENSA_SIM_H

#ifdef BOARD_LX106
#define SAMPLER_INTERRUPT 6 /* CCOMPARE0 */
#define ALARM_INTERRUPT 7   /* software */
#else
#define TICK_INTERRUPT 6     /* CCOMPARE0, level 1: left to the firmware, as Tick_Handler */
#define SAMPLER_INTERRUPT 10 /* CCOMPARE1, level 3 */
#define ALARM_INTERRUPT 11   /* software, level 3 */
#define RETRY_INTERRUPT 13   /* CCOMPARE2, level 5: it only raises the alarm */
#endif

#define PS_UM (1 << 5)
#define PS_OWB_SHIFT 8
#define PS_WOE (1 << 18)

#endif
