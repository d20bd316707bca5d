//! The word `cifar10`: the official archive, fetched once into the user's cache.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use stmg_base::error::{Error, InFile, Result};
use stmg_base::monitor::Monitor;
use stmg_base::scratch::{Scratch, uninterrupted};

const CIFAR_10: Archive = Archive {
    url: "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    bytes: 170_052_171,
    sha256: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    folder: "cifar-10-batches-bin",
};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));
/// The tries in a row that may bring no byte. The pause before each is twice the last.
const TRIES: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 500 });

/// A `.tar.gz` file that holds one folder.
struct Archive<'a> {
    url: &'a str,
    bytes: u64,
    sha256: &'a str,
    folder: &'a str,
}

/// The CIFAR-10 folder in the cache, downloaded if it is not there.
pub(super) fn cifar10(monitor: &Monitor) -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let user_cache = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(dirs::cache_dir);
    let cache = variable("STMG_CACHE_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(user_cache()?.join("stmg")))
        .ok_or_else(|| Error::setting("STMG_CACHE_DIR", "set it to a folder for downloads"))?;
    let mirror = variable("STMG_CIFAR10_URL").map(|url| url.to_string_lossy().into_owned());
    Archive { url: mirror.as_deref().unwrap_or(CIFAR_10.url), ..CIFAR_10 }.fetch(&cache, monitor)
}

impl Archive<'_> {
    fn fetch(&self, cache: &Path, monitor: &Monitor) -> Result<PathBuf> {
        let (folder, part) = (cache.join(self.folder), cache.join(format!("{}.part", self.folder)));
        if folder.is_dir() {
            return Ok(folder);
        }
        fs::create_dir_all(cache).in_file(cache)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&part);
        let mut file = file.in_file(&part)?;
        // Two processes take turns. Where files cannot be locked, the digest still guards the result.
        let _ = file.lock();
        let downloaded = if folder.is_dir() { Ok(()) } else { self.download(&mut file, monitor) };
        if downloaded.is_ok() || file.metadata().is_ok_and(|it| it.len() == 0) {
            let _ = fs::remove_file(&part);
        }
        monitor.check()?;
        downloaded.map_err(|cause| {
            let advice = "Run it again to go on, set STMG_CIFAR10_URL to a mirror, or give the path \
                          of an unpacked copy";
            Error::file(self.url, format!("the download failed: {cause}. {advice}"))
        })?;
        if folder.is_dir() {
            return Ok(folder);
        }
        file.rewind().in_file(cache)?;

        let staging = Scratch::folder_in(cache).in_file(cache)?;
        let unpacked = flate2::bufread::GzDecoder::new(BufReader::new(file));
        for entry in tar::Archive::new(unpacked).entries().in_file(cache)? {
            uninterrupted(|| entry?.unpack_in(staging.path())).in_file(cache)?;
        }
        match uninterrupted(|| fs::rename(staging.path().join(self.folder), &folder)) {
            // Where the folder exists after all, another process has just fetched it.
            Err(error) if !folder.is_dir() => Err(Error::file(folder, error)),
            _ => Ok(folder),
        }
    }

    /// Completes `file`, which may hold the start already. A wrong one is emptied.
    fn download(&self, file: &mut File, monitor: &Monitor) -> io::Result<()> {
        let (mut failures, mut most) = (0, 0);
        while let Err(error) = self.append(file, monitor) {
            let length = file.metadata()?.len();
            (failures, most) = (if length > most { 1 } else { failures + 1 }, most.max(length));
            let is_refusal = matches!(error, ureq::Error::StatusCode(400..=407 | 409..=428));
            if failures == TRIES || is_refusal || monitor.is_cancelled() {
                return Err(error.into_io());
            }
            thread::sleep(FIRST_PAUSE * (1 << failures));
        }
        let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
        file.rewind()?;
        while let count @ 1.. = file.read(&mut chunk)? {
            hasher.update(&chunk[..count]);
        }
        let found = hex(&hasher.finalize());
        if found != self.sha256 {
            file.set_len(0)?;
            return Err(io::Error::other(format!("its SHA-256 is {found}, not {}", self.sha256)));
        }
        Ok(())
    }

    /// One request for what `file` lacks.
    fn append(&self, file: &mut File, monitor: &Monitor) -> Result<(), ureq::Error> {
        let mut start = file.seek(SeekFrom::End(0))?;
        if start >= self.bytes {
            return Ok(());
        }
        let response = agent().get(self.url).header("Range", format!("bytes={start}-")).call()?;
        // A server may ignore the range.
        if response.status() != 206 {
            file.set_len(0)?;
            start = file.seek(SeekFrom::Start(0))?;
        }
        let bar = monitor.bar("Downloading", self.bytes as usize);
        let mut body = response.into_body().into_reader().take(self.bytes + 1 - start);
        let (mut chunk, mut count) = (vec![0; 1 << 16], start as usize);
        loop {
            bar.advance(count).map_err(io::Error::other)?;
            count = body.read(&mut chunk)?;
            if count == 0 {
                return Ok(());
            }
            file.write_all(&chunk[..count])?;
        }
    }
}

fn agent() -> ureq::Agent {
    #[expect(
        deprecated,
        reason = "the archive is public and checked by its digest, so it needs no post-quantum TLS; ring builds much faster"
    )]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(PATIENCE)
        .timeout_per_read(PATIENCE);
    // The tests' own server is reached directly, whatever proxy the environment names.
    #[cfg(test)]
    let config = config.proxy(None);
    config.build().new_agent()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::net::TcpListener;

    use super::*;
    use crate::tests::{Folder, assert_fails};

    fn packed() -> Vec<u8> {
        let source = Folder::new();
        source.write("batch", "records");
        let mut tar =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        tar.append_dir_all("set", source.path()).unwrap();
        tar.into_inner().unwrap().finish().unwrap()
    }

    /// A status, the length that the header claims, and the body.
    type Answer = (&'static str, usize, Vec<u8>);

    /// Gives these answers in turn on loopback. With the URL come the ranges that were asked for.
    fn serve(answers: Vec<Answer>) -> (String, thread::JoinHandle<Vec<String>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/set.tar.gz", listener.local_addr().unwrap());
        let answer = move |(status, length, body): Answer| {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n").unwrap();
            stream.write_all(&body).unwrap();
            lines.iter().find_map(|line| Some(line.split_once("bytes=")?.1.to_owned())).unwrap()
        };
        (url, thread::spawn(move || answers.into_iter().map(answer).collect()))
    }

    fn fetch(url: &str, expected: &[u8], cache: &Folder) -> Result<PathBuf> {
        let sha256 = &hex(&Sha256::digest(expected));
        let archive = Archive { url, bytes: expected.len() as u64, sha256, folder: "set" };
        archive.fetch(cache.path(), &Monitor::default())
    }

    #[test]
    fn retries_resumes_and_downloads_once() {
        let (cache, archive) = (Folder::new(), packed());
        let (url, server) = serve(vec![
            ("200 OK", archive.len(), archive[..20].to_vec()),
            ("503 Service Unavailable", 0, Vec::new()),
            ("206 Partial Content", archive.len() - 20, archive[20..].to_vec()),
        ]);
        for _ in 0..2 {
            let folder = fetch(&url, &archive, &cache).unwrap();
            assert_eq!(fs::read(folder.join("batch")).unwrap(), b"records");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 1);
        }
        assert_eq!(server.join().unwrap(), ["0-", "20-", "20-"]);
    }

    #[test]
    fn a_later_run_goes_on_even_if_the_server_starts_again() {
        let (cache, archive) = (Folder::new(), packed());
        cache.write("set.part", &archive[..30]);
        let (url, server) = serve(vec![("200 OK", archive.len(), archive.clone())]);
        assert!(fetch(&url, &archive, &cache).unwrap().join("batch").exists());
        assert_eq!(server.join().unwrap(), ["30-"]);
    }

    #[test]
    fn a_bad_download_leaves_nothing() {
        let (cache, archive) = (Folder::new(), packed());
        for (answer, cause) in [
            (("200 OK", 5, b"other".to_vec()), "SHA-256"),
            (("404 Not Found", 0, Vec::new()), "404"),
        ] {
            let (url, _) = serve(vec![answer]);
            assert_fails(fetch(&url, &archive, &cache), &[&url, cause]);
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }
}
