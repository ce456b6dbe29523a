// Rust whose names are known: a trait's method, with a function inlined into it.
#![no_std]

pub trait Sensor {
    fn read(&self) -> u32;
}

pub struct Gyro(*const u32);

pub mod part {
    #[inline(always)]
    pub fn sample(register: *const u32) -> u32 {
        unsafe { register.read_volatile() }
    }
}

impl Sensor for Gyro {
    #[inline(never)]
    fn read(&self) -> u32 {
        part::sample(self.0).wrapping_mul(3)
    }
}

#[no_mangle]
pub fn start(gyro: &Gyro) -> u32 {
    gyro.read().wrapping_add(1)
}
