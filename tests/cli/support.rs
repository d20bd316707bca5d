//! A scratch folder to run `stmg` in, and small data to run it on.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;
use tempfile::TempDir;

/// Flags that make any preset train in a moment.
pub const SMALL: &str = "--filters 16 --patches 2000 --epochs 1";

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with `cifar/`: 150 training and 60 test images of [`stripes`].
    pub fn with_cifar() -> Self {
        let folder = Self::new();
        for batch in 1..=5 {
            folder.write(&format!("cifar/data_batch_{batch}.bin"), cifar_records(30, batch));
        }
        folder.write("cifar/test_batch.bin", cifar_records(60, 0));
        folder
    }

    /// The same, and a small two-stage model of it in `m.stmg`.
    pub fn with_model() -> Self {
        let folder = Self::with_cifar();
        folder.json(&format!("train cifar --preset tiny {SMALL} --out m.stmg"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `stmg` with these space-separated arguments, in this folder.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stmg"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The standard output of a run that must succeed.
    pub fn text(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "stmg {arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// The one line that a run with `--json` prints.
    pub fn json(&self, arguments: &str) -> Value {
        let text = self.text(&format!("{arguments} --json"));
        assert_eq!(text.lines().count(), 1, "{text}");
        serde_json::from_str(&text).unwrap()
    }

    /// Checks that a run fails without a panic, and that its message has each of `words`.
    pub fn fails(&self, arguments: &str, words: &[&str]) {
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(1 | 2)), "stmg {arguments}: {status}\n{message}");
        let error = message.split_once("error:").unwrap_or_default().1;
        assert!(words.iter().all(|word| error.contains(word)), "stmg {arguments}: {message}");
    }
}

/// One noisy grey picture: stripes across for class 0, down for class 1, and checks for class 2.
pub fn stripes(class: usize, side: usize, random: &mut impl Rng) -> Vec<u8> {
    let (period, shift) = (random.random_range(2..5), random.random_range(0..8));
    let band = |at: usize| (at + shift) / period;
    let pixel = |at: usize| {
        let (row, column) = (band(at / side), band(at % side));
        [row, column, row + column][class] as u8 % 2 * 90 + random.random_range(40..120)
    };
    (0..side * side).map(pixel).collect()
}

pub fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// CIFAR-10 records of [`stripes`], the three classes in turn.
pub fn cifar_records(count: usize, seed: u64) -> Vec<u8> {
    let mut random = random(seed);
    let record = |at: usize| [vec![(at % 3) as u8], stripes(at % 3, 32, &mut random).repeat(3)];
    (0..count).flat_map(record).flatten().collect()
}

/// The number under `key`.
pub fn number(json: &Value, key: &str) -> f64 {
    json[key].as_f64().unwrap_or_else(|| panic!("no {key} in {json}"))
}
