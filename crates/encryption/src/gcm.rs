//! AES-GCM, stored as the nonce, the cipher text and the tag.

use aws_lc_rs::aead::{AES_128_GCM, AES_192_GCM, AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

pub(crate) struct Gcm(LessSafeKey);

impl Gcm {
    /// `None` unless the key has 16, 24 or 32 bytes.
    pub(crate) fn new(key: &[u8]) -> Option<Self> {
        let algorithm = [&AES_128_GCM, &AES_192_GCM, &AES_256_GCM].into_iter().find(|it| it.key_len() == key.len())?;
        UnboundKey::new(algorithm, key).ok().map(LessSafeKey::new).map(Self)
    }

    /// The nonce is random. A counter would repeat where a failed write is made again, or a key is used by two runs.
    pub(crate) fn seal(&self, mut text: Vec<u8>, aad: &[u8]) -> Vec<u8> {
        let nonce = random(NONCE_LEN);
        let sealed = Nonce::try_assume_unique_for_key(&nonce)
            .and_then(|nonce| self.0.seal_in_place_separate_tag(nonce, Aad::from(aad), &mut text));
        let tag = sealed.expect("the nonce has its length, and nothing that is stored has 64 GiB");
        [&nonce, &text, tag.as_ref()].concat()
    }

    /// `None` for another key, other associated data or a changed byte.
    pub(crate) fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (nonce, rest) = sealed.split_first_chunk::<NONCE_LEN>()?;
        let mut text = rest.to_vec();
        let length = self.0.open_in_place(Nonce::from(nonce), Aad::from(aad), &mut text).ok()?.len();
        text.truncate(length);
        Some(text)
    }
}

pub(crate) fn random(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    aws_lc_rs::rand::fill(&mut bytes).expect("AWS-LC ends the process itself if the system has no random numbers");
    bytes
}
