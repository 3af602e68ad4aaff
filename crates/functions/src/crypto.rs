//! Hashes, identifiers and decryption.

use std::io::{self, Read};

use cty::{Type, Value};
use md5::Md5;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{BoxedUint, Pkcs1v15Encrypt, PrivateKey};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use crate::Error;
use crate::call::{Call, Outcome};
use crate::encoding::{decode_base64, encode_base64};
use crate::function::{Function, Purity, define};
use crate::signature::{number, string};

const DEFAULT_BCRYPT_COST: u32 = 10;
const MAX_BCRYPT_BYTES: usize = 72;

pub(crate) fn functions() -> Vec<Function> {
    let of_text = |name| define(name, [string("str")], Type::String);
    let of_file = |name| define(name, [string("path")], Type::String).purity(Purity::ReadsFiles);
    vec![
        of_text("md5")
            .about("Gives the MD5 hash of a string, in hexadecimal.")
            .body(|call| hash_text::<Md5>(call, hex::encode)),
        of_text("sha1")
            .about("Gives the SHA-1 hash of a string, in hexadecimal.")
            .body(|call| hash_text::<Sha1>(call, hex::encode)),
        of_text("sha256")
            .about("Gives the SHA-256 hash of a string, in hexadecimal.")
            .body(|call| hash_text::<Sha256>(call, hex::encode)),
        of_text("sha512")
            .about("Gives the SHA-512 hash of a string, in hexadecimal.")
            .body(|call| hash_text::<Sha512>(call, hex::encode)),
        of_text("base64sha256")
            .about("Gives the SHA-256 hash of a string, in Base64.")
            .body(|call| hash_text::<Sha256>(call, encode_base64)),
        of_text("base64sha512")
            .about("Gives the SHA-512 hash of a string, in Base64.")
            .body(|call| hash_text::<Sha512>(call, encode_base64)),
        of_file("filemd5")
            .about("Gives the MD5 hash of a file, in hexadecimal.")
            .body(|call| hash_file::<Md5>(call, hex::encode)),
        of_file("filesha1")
            .about("Gives the SHA-1 hash of a file, in hexadecimal.")
            .body(|call| hash_file::<Sha1>(call, hex::encode)),
        of_file("filesha256")
            .about("Gives the SHA-256 hash of a file, in hexadecimal.")
            .body(|call| hash_file::<Sha256>(call, hex::encode)),
        of_file("filesha512")
            .about("Gives the SHA-512 hash of a file, in hexadecimal.")
            .body(|call| hash_file::<Sha512>(call, hex::encode)),
        of_file("filebase64sha256")
            .about("Gives the SHA-256 hash of a file, in Base64.")
            .body(|call| hash_file::<Sha256>(call, encode_base64)),
        of_file("filebase64sha512")
            .about("Gives the SHA-512 hash of a file, in Base64.")
            .body(|call| hash_file::<Sha512>(call, encode_base64)),
        of_text("bcrypt")
            .variadic(number("cost"))
            .about("Hashes a string with bcrypt and a random salt.")
            .purity(Purity::Impure)
            .body(bcrypt),
        define("rsadecrypt", [string("ciphertext"), string("privatekey")], Type::String)
            .about("Decrypts Base64 text that was encrypted with RSA and PKCS #1 v1.5 padding.")
            .body(rsa_decrypt),
        define("uuid", [], Type::String).about("Makes a random identifier.").purity(Purity::Impure).body(random_uuid),
        define("uuidv5", [string("namespace"), string("name")], Type::String)
            .about("Derives an identifier from a namespace and a name.")
            .body(named_uuid),
    ]
}

fn hash_text<D: Digest>(call: &Call<'_>, write: fn(Vec<u8>) -> String) -> Outcome {
    Ok(write(D::digest(call.text(0)).to_vec()).into())
}

fn hash_file<D: Digest>(call: &Call<'_>, write: fn(Vec<u8>) -> String) -> Outcome {
    let digest = call.context.read_file(call.text(0), |mut file| {
        let (mut hasher, mut buffer) = (D::new(), vec![0; 1 << 16]);
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok(hasher.finalize().to_vec()),
                Ok(count) => hasher.update(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    });
    Ok(write(digest?).into())
}

fn bcrypt(call: &Call<'_>) -> Outcome {
    if call.context.impure_unknown {
        return call.unknown(Type::String);
    }
    let cost = match call.len() {
        1 => DEFAULT_BCRYPT_COST,
        2 if call.integer(1)? < 4 => DEFAULT_BCRYPT_COST,
        2 => call.integer(1)?.try_into().unwrap_or(u32::MAX),
        _ => return Err(Error::new("one or two arguments are required")),
    };
    if call.text(0).len() > MAX_BCRYPT_BYTES {
        return Err(Error::new(format!("bcrypt takes at most {MAX_BCRYPT_BYTES} bytes")));
    }
    let hash = bcrypt::hash_with_result(call.text(0), cost).map_err(|_| Error::new("the cost must not be above 31"))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

fn random_uuid(call: &Call<'_>) -> Outcome {
    if call.context.impure_unknown { call.unknown(Type::String) } else { Ok(Uuid::new_v4().to_string().into()) }
}

fn named_uuid(call: &Call<'_>) -> Outcome {
    let namespace = match call.text(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => other.parse().map_err(|_| Error::new("the namespace must be dns, url, oid, x500 or a UUID"))?,
    };
    Ok(Uuid::new_v5(&namespace, call.text(1).as_bytes()).to_string().into())
}

/// Reads the first PEM block, whatever surrounds it and however its lines are wrapped.
fn private_key(text: &str) -> Option<PrivateKey> {
    let (label, rest) = text.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let der = decode_base64(&rest.split_once("-----END ")?.0.split_whitespace().collect::<String>()).ok()?;
    match label {
        "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(&der).ok(),
        "PRIVATE KEY" => PrivateKey::from_pkcs8_der(&der).ok(),
        "OPENSSH PRIVATE KEY" => {
            let key = ssh_key::PrivateKey::from_bytes(&der).ok()?;
            let (public, private) = key.key_data().rsa().map(|pair| (pair.public(), pair.private()))?;
            let [n, e, d, p, q] = [public.n(), public.e(), private.d(), private.p(), private.q()]
                .map(|part| BoxedUint::from_be_slice_vartime(part.as_bytes()));
            PrivateKey::from_components(n, e, d, vec![p, q]).ok()
        }
        _ => None,
    }
}

fn rsa_decrypt(call: &Call<'_>) -> Outcome {
    let ciphertext = decode_base64(call.text(0)).map_err(|error| error.blame(0))?;
    let key = private_key(call.text(1));
    let key =
        key.ok_or_else(|| Error::argument(1, "an RSA private key in PEM form, without a passphrase, is required"))?;
    let plain =
        key.decrypt(Pkcs1v15Encrypt, &ciphertext).map_err(|_| Error::new("the key does not decrypt the ciphertext"))?;
    Ok(Value::string(String::from_utf8_lossy(&plain)))
}
