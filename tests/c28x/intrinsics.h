/* Stands in for what TI's compiler knows by itself, so that the C28x port builds with others. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define __TMS320C28XX__ 1
#define __interrupt
unsigned __disable_interrupts(void);
void __restore_interrupts(unsigned saved);
/* NOLINTEND(bugprone-reserved-identifier) */
