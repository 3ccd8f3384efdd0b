//! `ki` and the runtime in a static library for firmware, which `main.c` calls. If anything in them needed `std`, the two panic handlers would
//! clash, and the build would fail.
#![no_std]

use core::alloc::{GlobalAlloc, Layout};
use core::slice;

// Linked only to prove that they need no `std` either.
use {adaptive as _, predictive as _};

unsafe extern "C" {
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(pointer: *mut u8);
    safe fn abort() -> !;
}

/// The firmware's C heap.
struct Heap;

// SAFETY: both calls go straight to the C allocator, with a size that is a multiple of the alignment.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { aligned_alloc(layout.align(), layout.pad_to_align().size()) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, _: Layout) {
        unsafe { free(pointer) }
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// Learns a parabola within a budget, and predicts it at `x`.
#[unsafe(no_mangle)]
pub extern "C" fn ki_parabola(x: f32) -> f32 {
    let learn = || {
        let mut learner = ki::Settings::new(1).budgeted(64)?;
        for step in 0..1000_i16 {
            let x = f32::from(step) / 1000.0;
            learner.insert(&[x], &[x * x])?;
        }
        learner.model().predict(&[x])
    };
    learn().map_or(f32::NAN, |at| at.value)
}

/// Loads a model file of one input and one target, and steps it through a log. It writes each row's value and the
/// two ends of its 95% interval, or NaN while a lag is missing, and returns whether all went well.
///
/// # Safety
///
/// `file` must hold `length` bytes, and `log` and `estimates` must each hold `rows` rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lacki_replay(
    file: *const u8,
    length: usize,
    log: *const [f64; 2],
    estimates: *mut [f64; 3],
    rows: usize,
) -> bool {
    // SAFETY: the caller vouches for the lengths.
    let (file, log, estimates) = unsafe {
        (
            slice::from_raw_parts(file, length),
            slice::from_raw_parts(log, rows),
            slice::from_raw_parts_mut(estimates, rows),
        )
    };
    let mut replay = || {
        let mut stepper = runtime::Model::from_bytes(file)?.into_stepper(0.95)?;
        for ([input, target], cells) in log.iter().zip(estimates.iter_mut()) {
            let estimate = stepper.step(&[*input])?.map(|all| all[0]);
            *cells = estimate.map_or([f64::NAN; 3], |at| [at.value, at.interval.0, at.interval.1]);
            stepper.measure(&[*target])?;
        }
        Ok::<_, runtime::Error>(())
    };
    replay().is_ok()
}
