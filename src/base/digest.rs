//! Hashes, HMAC and PBKDF2, each of which can be fed or run in pieces.

use md5::Digest;
use ring::digest;

/// A caller that must stay stoppable hashes this much at a time.
pub const PIECE_BYTES: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Algorithm {
    Md5,
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

impl Algorithm {
    /// Takes the web's names and Node's, such as `SHA-256` and `sha256`.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "md5" => Some(Self::Md5),
            "sha1" | "sha-1" => Some(Self::Sha1),
            "sha256" | "sha-256" => Some(Self::Sha256),
            "sha384" | "sha-384" => Some(Self::Sha384),
            "sha512" | "sha-512" => Some(Self::Sha512),
            _ => None,
        }
    }

    pub fn block_bytes(self) -> usize {
        match self {
            Self::Md5 | Self::Sha1 | Self::Sha256 => 64,
            Self::Sha384 | Self::Sha512 => 128,
        }
    }
}

#[derive(Clone)]
pub struct Hash(State);

#[derive(Clone)]
enum State {
    Md5(md5::Md5),
    Sha(digest::Context),
}

impl Hash {
    pub fn new(algorithm: Algorithm) -> Self {
        let sha = |algorithm| State::Sha(digest::Context::new(algorithm));
        Self(match algorithm {
            Algorithm::Md5 => State::Md5(md5::Md5::new()),
            Algorithm::Sha1 => sha(&digest::SHA1_FOR_LEGACY_USE_ONLY),
            Algorithm::Sha256 => sha(&digest::SHA256),
            Algorithm::Sha384 => sha(&digest::SHA384),
            Algorithm::Sha512 => sha(&digest::SHA512),
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            State::Md5(state) => state.update(bytes),
            State::Sha(state) => state.update(bytes),
        }
    }

    pub fn finish(self) -> Vec<u8> {
        match self.0 {
            State::Md5(state) => state.finalize().to_vec(),
            State::Sha(state) => state.finish().as_ref().to_vec(),
        }
    }
}

/// RFC 2104 over any [`Hash`], since ring's own has no MD5.
#[derive(Clone)]
pub struct Hmac {
    inner: Hash,
    outer: Hash,
}

impl Hmac {
    pub fn new(algorithm: Algorithm, key: &[u8]) -> Self {
        let mut block = if key.len() > algorithm.block_bytes() {
            let mut hash = Hash::new(algorithm);
            hash.update(key);
            hash.finish()
        } else {
            key.to_vec()
        };
        block.resize(algorithm.block_bytes(), 0);
        let keyed = |pad: u8| {
            let mut hash = Hash::new(algorithm);
            hash.update(&Vec::from_iter(block.iter().map(|byte| byte ^ pad)));
            hash
        };
        Self { inner: keyed(0x36), outer: keyed(0x5c) }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.inner.update(bytes);
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.outer.update(&self.inner.finish());
        self.outer.finish()
    }
}

/// RFC 8018's key derivation. Ring's own cannot be stopped half way.
pub struct Pbkdf2 {
    keyed: Hmac,
    salted: Hmac,
    iterations: u32,
    length: usize,
    key: Vec<u8>,
    blocks_begun: u32,
    /// Of the block in progress.
    rounds_left: u32,
    last_round: Vec<u8>,
}

impl Pbkdf2 {
    const ROUNDS_PER_STEP: usize = 1024;

    /// No iterations count as one.
    pub fn new(algorithm: Algorithm, password: &[u8], salt: &[u8], iterations: u32, length: usize) -> Self {
        let keyed = Hmac::new(algorithm, password);
        let mut salted = keyed.clone();
        salted.update(salt);
        Self { keyed, salted, iterations, length, key: Vec::new(), blocks_begun: 0, rounds_left: 0, last_round: vec![] }
    }

    /// Works for about a millisecond, and gives the key once it is whole.
    pub fn step(&mut self) -> Option<Vec<u8>> {
        for _ in 0..Self::ROUNDS_PER_STEP {
            if self.rounds_left > 0 {
                self.add_round();
            } else if self.key.len() < self.length {
                self.begin_block();
            } else {
                return Some(self.key[..self.length].to_vec());
            }
        }
        None
    }

    fn begin_block(&mut self) {
        self.blocks_begun += 1;
        let mut mac = self.salted.clone();
        mac.update(&self.blocks_begun.to_be_bytes());
        self.last_round = mac.finish();
        self.key.extend(&self.last_round);
        self.rounds_left = self.iterations.saturating_sub(1);
    }

    fn add_round(&mut self) {
        let mut mac = self.keyed.clone();
        mac.update(&self.last_round);
        self.last_round = mac.finish();
        let block_start = self.key.len() - self.last_round.len();
        for (byte, other) in self.key[block_start..].iter_mut().zip(&self.last_round) {
            *byte ^= other;
        }
        self.rounds_left -= 1;
    }
}

/// Takes the same time wherever two values of one length differ.
pub fn equal_in_constant_time(left: &[u8], right: &[u8]) -> bool {
    subtle::ConstantTimeEq::ct_eq(left, right).into()
}
