//! The word `cifar10`: the official archive, fetched once into the user's cache.

use std::env;
use std::fs;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

use crate::error::{Error, InFile, Result};

const CIFAR_10: Archive = Archive {
    url: "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    bytes: 170_052_171,
    sha256: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    folder: "cifar-10-batches-bin",
};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

/// A `.tar.gz` file that holds one folder.
struct Archive<'a> {
    url: &'a str,
    bytes: u64,
    sha256: &'a str,
    folder: &'a str,
}

/// The CIFAR-10 folder in the cache, downloaded if it is not there.
pub(super) fn cifar10() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let user_cache = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(dirs::cache_dir);
    let cache = variable("STMG_CACHE_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(user_cache()?.join("stmg")))
        .ok_or_else(|| Error::setting("STMG_CACHE_DIR", "set it to a folder for downloads"))?;
    let mirror = variable("STMG_CIFAR10_URL").map(|url| url.to_string_lossy().into_owned());
    Archive { url: mirror.as_deref().unwrap_or(CIFAR_10.url), ..CIFAR_10 }.fetch(&cache)
}

impl Archive<'_> {
    fn fetch(&self, cache: &Path) -> Result<PathBuf> {
        let folder = cache.join(self.folder);
        if folder.is_dir() {
            return Ok(folder);
        }
        fs::create_dir_all(cache).in_file(cache)?;
        let mut file = tempfile::tempfile_in(cache).in_file(cache)?;
        self.download(&mut file).map_err(|cause| {
            let advice = "Set STMG_CIFAR10_URL to a mirror, or give the path of an unpacked copy";
            Error::file(self.url, format!("the download failed: {cause}. {advice}"))
        })?;
        file.rewind().in_file(cache)?;

        let staging = tempfile::tempdir_in(cache).in_file(cache)?;
        let unpacked = flate2::bufread::GzDecoder::new(BufReader::new(file));
        tar::Archive::new(unpacked).unpack(&staging).in_file(cache)?;
        match fs::rename(staging.path().join(self.folder), &folder) {
            // Where the folder exists after all, another process has just fetched it.
            Err(error) if !folder.is_dir() => Err(Error::file(folder, error)),
            _ => Ok(folder),
        }
    }

    fn download(&self, file: &mut impl Write) -> io::Result<()> {
        #[expect(
            deprecated,
            reason = "the archive is public and checked by its digest, so it needs no post-quantum TLS; ring builds much faster"
        )]
        let tls = ureq::tls::TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(PATIENCE)
            .timeout_per_read(PATIENCE);
        // The tests' own server is reached directly, whatever proxy the environment names.
        #[cfg(test)]
        let config = config.proxy(None);
        let response =
            config.build().new_agent().get(self.url).call().map_err(ureq::Error::into_io)?;

        let style = ProgressStyle::with_template(
            "downloading {wide_bar} {bytes}/{total_bytes}, {eta} left",
        );
        let bar = ProgressBar::new(self.bytes).with_style(style.expect("the template is valid"));
        let mut body = bar.wrap_read(response.into_body().into_reader().take(self.bytes + 1));
        let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
        while let count @ 1.. = body.read(&mut chunk)? {
            hasher.update(&chunk[..count]);
            file.write_all(&chunk[..count])?;
        }
        let found = hex(&hasher.finalize());
        if found != self.sha256 {
            return Err(io::Error::other(format!("its SHA-256 is {found}, not {}", self.sha256)));
        }
        Ok(())
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::net::TcpListener;
    use std::thread;

    use super::*;
    use crate::data::testing::{Folder, assert_fails};

    fn packed() -> Vec<u8> {
        let source = Folder::new();
        source.write("batch", "records");
        let mut tar =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        tar.append_dir_all("set", source.path()).unwrap();
        tar.into_inner().unwrap().finish().unwrap()
    }

    /// Answers one request on loopback, and gives the URL.
    fn serve_once(status: &'static str, length: usize, body: Vec<u8>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/set.tar.gz", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n").unwrap();
            stream.write_all(&body)
        });
        url
    }

    fn fetch(url: &str, expected: &[u8], cache: &Folder) -> Result<PathBuf> {
        let sha256 = &hex(&Sha256::digest(expected));
        Archive { url, bytes: expected.len() as u64, sha256, folder: "set" }.fetch(cache.path())
    }

    #[test]
    fn downloads_once() {
        let (cache, archive) = (Folder::new(), packed());
        let url = serve_once("200 OK", archive.len(), archive.clone());
        for _ in 0..2 {
            let folder = fetch(&url, &archive, &cache).unwrap();
            assert_eq!(fs::read(folder.join("batch")).unwrap(), b"records");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_bad_download_leaves_nothing() {
        let (cache, archive) = (Folder::new(), packed());
        for (url, cause) in [
            (serve_once("200 OK", 5, b"other".to_vec()), "SHA-256"),
            (serve_once("200 OK", archive.len(), archive[..20].to_vec()), "download failed"),
            (serve_once("404 Not Found", 0, Vec::new()), "404"),
        ] {
            assert_fails(fetch(&url, &archive, &cache), &[&url, cause]);
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }
}
