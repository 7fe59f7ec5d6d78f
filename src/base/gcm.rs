//! AES-GCM (NIST SP 800-38D), in pieces.
//!
//! Ring's takes only a nonce of 12 bytes and two of the three key sizes, and cannot be stopped. The web's takes any.

use aes::{
    Aes128, Aes192, Aes256, Block,
    cipher::{BlockCipherEncrypt, KeyInit},
};
use ghash::{GHash, universal_hash::UniversalHash};

pub const BLOCK_BYTES: usize = 16;

/// One message. The associated data comes first, and only the last piece of either part may be short of whole blocks.
pub struct Gcm {
    cipher: Cipher,
    hash: GHash,
    first_counter: u128,
    blocks_done: u32,
    associated_bytes: usize,
    text_bytes: usize,
}

enum Cipher {
    Short(Box<Aes128>),
    Medium(Box<Aes192>),
    Long(Box<Aes256>),
}

impl Gcm {
    /// `None` unless the key has 16, 24 or 32 bytes.
    pub fn new(key: &[u8], nonce: &[u8]) -> Option<Self> {
        let cipher = match key.len() {
            16 => Cipher::Short(Aes128::new_from_slice(key).ok()?.into()),
            24 => Cipher::Medium(Aes192::new_from_slice(key).ok()?.into()),
            _ => Cipher::Long(Aes256::new_from_slice(key).ok()?.into()),
        };
        let hash = GHash::new(&cipher.encrypt(0).into());
        let first_counter = if nonce.len() == 12 {
            let mut block = 1u128.to_be_bytes();
            block[..12].copy_from_slice(nonce);
            block
        } else {
            let mut hash = hash.clone();
            hash.update_padded(nonce);
            finish(hash, 0, nonce.len())
        };
        let first_counter = u128::from_be_bytes(first_counter);
        Some(Self { cipher, hash, first_counter, blocks_done: 0, associated_bytes: 0, text_bytes: 0 })
    }

    pub fn associate(&mut self, piece: &[u8]) {
        self.hash.update_padded(piece);
        self.associated_bytes += piece.len();
    }

    pub fn encrypt(&mut self, piece: &mut [u8]) {
        self.apply_key_stream(piece);
        self.hash.update_padded(piece);
    }

    /// The result must not be used until the tag has been compared.
    pub fn decrypt(&mut self, piece: &mut [u8]) {
        self.hash.update_padded(piece);
        self.apply_key_stream(piece);
    }

    pub fn tag(self) -> [u8; BLOCK_BYTES] {
        let mut tag = finish(self.hash, self.associated_bytes, self.text_bytes);
        xor(&mut tag, &self.cipher.encrypt(self.first_counter));
        tag
    }

    fn apply_key_stream(&mut self, piece: &mut [u8]) {
        self.text_bytes += piece.len();
        for block in piece.chunks_mut(BLOCK_BYTES) {
            self.blocks_done += 1;
            // Only the low 32 bits count up.
            let count = (self.first_counter as u32).wrapping_add(self.blocks_done);
            xor(block, &self.cipher.encrypt(self.first_counter >> 32 << 32 | u128::from(count)));
        }
    }
}

impl Cipher {
    fn encrypt(&self, number: u128) -> [u8; BLOCK_BYTES] {
        let mut block = Block::from(number.to_be_bytes());
        match self {
            Self::Short(cipher) => cipher.encrypt_block(&mut block),
            Self::Medium(cipher) => cipher.encrypt_block(&mut block),
            Self::Long(cipher) => cipher.encrypt_block(&mut block),
        }
        block.into()
    }
}

/// Ends a hash with the lengths of its two parts, in bits.
fn finish(mut hash: GHash, first_bytes: usize, second_bytes: usize) -> [u8; BLOCK_BYTES] {
    hash.update_padded(&((first_bytes as u128 * 8) << 64 | (second_bytes as u128 * 8)).to_be_bytes());
    hash.finalize().into()
}

fn xor(bytes: &mut [u8], mask: &[u8]) {
    for (byte, other) in bytes.iter_mut().zip(mask) {
        *byte ^= other;
    }
}
