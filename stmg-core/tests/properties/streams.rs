//! The chip's learner on the windows of a stream.

use stmg_core::{Image, Learner, LearnerOptions, LogMel, Model, Signal, Windows};

use crate::support::Random;

/// Gives `take` each window of a noisy tone, which is higher for each class.
fn listen(signal: &Signal, class: usize, random: &mut Random, mut take: impl FnMut(Image)) {
    let (pitch, phase) = (0.5 + 0.8 * class as f64, random.between(0.0, 6.3));
    let count = (signal.span_samples() + 19 * signal.hop_samples()) * signal.channels;
    let sample = |at| (pitch * (at / signal.channels) as f64 + phase).sin();
    let noisy = (0..count).map(|at| (3000.0 * sample(at) + random.between(-900.0, 900.0)) as i16);
    let samples: Vec<_> = noisy.collect();
    let mut state = vec![0; Windows::<f32>::state_bytes(signal)];
    let mut windows = Windows::<f32>::new(signal, &mut state).unwrap();
    for mut block in samples.chunks(37) {
        while windows.push(&mut block).unwrap() {
            take(windows.image().unwrap());
        }
    }
}

fn accuracy_on(signal: &Signal, discriminant: bool) -> f64 {
    let (mut options, random) = (LearnerOptions::for_signal(signal, 3), &mut Random(1));
    options.discriminant = discriminant;
    let mut storage = vec![0; options.storage_bytes().unwrap()];
    let mut learner = Learner::new(&options, &mut storage).unwrap();
    let mut slots = Vec::new();
    for class in 0..3 {
        listen(signal, class, random, |image| learner.learn_filters(image).unwrap());
    }
    for class in 0..3 {
        listen(signal, class, random, |image| learner.learn_class(image, class).unwrap());
        slots.push(learner.save().to_vec());
    }
    // The newest slot that is whole wins, and with none it starts fresh.
    let torn = &slots[2][..99];
    for (slots, samples) in
        [([torn, &[]], 0), ([&slots[0], torn], 20), ([&slots[2], &slots[1]], 60)]
    {
        let learner = Learner::resume_or_new(&options, &mut storage, &slots).unwrap();
        assert_eq!(learner.labelled_samples(), samples);
    }
    let mut learner = Learner::resume_or_new(&options, &mut storage, &[&slots[2]]).unwrap();
    let mut file = vec![0; options.model_bytes(3).unwrap()];
    let model = Model::parse(learner.write_model(["a", "b", "c"], &mut file).unwrap()).unwrap();
    assert_eq!(model.signal().as_ref(), Ok(signal));
    let mut right = 0;
    for class in 0..3 {
        listen(signal, class, random, |image| {
            right += u32::from(model.classify(image, &mut storage).unwrap().class == class);
        });
    }
    f64::from(right) / 60.0
}

#[test]
fn the_learner_tells_sounds_apart() {
    let accuracy =
        accuracy_on(&Signal::new(8000.0, 1, 10, 2).with_log_mel(LogMel::new(8000)), false);
    assert!(accuracy >= 0.95, "{accuracy}");
}

#[test]
fn the_learner_tells_vibrations_apart() {
    for discriminant in [false, true] {
        let accuracy = accuracy_on(&Signal::new(50.0, 3, 64, 16), discriminant);
        assert!(accuracy >= 0.95, "{accuracy}");
    }
}
