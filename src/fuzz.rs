//! Checks that must hold for any bytes. `cargo test` tries seeded splices of each one's samples, and `.ci/fuzz`
//! hands it to libFuzzer.

#[cfg(not(fuzzing))]
pub fn fuzz(samples: &[&[u8]], check: fn(&[u8])) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut halves = || {
        let sample = samples[random.usize(..samples.len())];
        sample.split_at(random.usize(..=sample.len()))
    };
    samples.iter().copied().for_each(check);
    (0..100).for_each(|_| check(&[halves().0, halves().1].concat()));
}

#[cfg(fuzzing)]
pub fn fuzz(samples: &[&[u8]], check: fn(&[u8])) {
    use std::ffi::{CString, c_char, c_int};

    static CHECK: std::sync::OnceLock<fn(&[u8])> = std::sync::OnceLock::new();

    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(
            count: *mut c_int,
            arguments: *mut *const *const c_char,
            target: extern "C" fn(*const u8, usize) -> c_int,
        ) -> c_int;
    }

    /// A panic cannot unwind out of this, so it aborts, and libFuzzer saves the input.
    extern "C" fn target(bytes: *const u8, length: usize) -> c_int {
        // SAFETY: libFuzzer passes a live buffer of this length.
        CHECK.wait()(unsafe { std::slice::from_raw_parts(bytes, length) });
        0
    }

    CHECK.set(check).expect("one target in a process");
    std::fs::create_dir_all("corpus").unwrap();
    for (index, sample) in samples.iter().enumerate() {
        std::fs::write(format!("corpus/sample-{index}"), sample).unwrap();
    }
    let line = format!("fuzz corpus {}", std::env::var("FUZZ_FLAGS").unwrap());
    let words: Vec<_> = line.split(' ').map(|word| CString::new(word).unwrap()).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect();
    // SAFETY: the words outlive the call, and their list ends in a null.
    unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut pointers.as_ptr(), target) };
}
