// Cases for `crypto`.
import { bytes, hex, outcomes, recorded } from './compare.mjs'

export const CRYPTO = {
  'crypto, Crypto': () => outcomes(
    () => [crypto instanceof Crypto, crypto.subtle instanceof SubtleCrypto, crypto.subtle === crypto.subtle, `${crypto}`, crypto.randomUUID().length],
    () => new Crypto(),
    () => crypto.getRandomValues(new Uint8Array(65_537)),
  ),
  'SubtleCrypto: digests': () => outcomes(
    ...['SHA-1', 'sha-256', { name: 'SHA-384' }, 'SHA-512', 'MD5'].flatMap(hash =>
      [new Uint8Array(), bytes('x天x').subarray(1, 4), new Uint8Array(200_000).buffer].map(data => async () => hex(await crypto.subtle.digest(hash, data)))),
    () => crypto.subtle.digest('SHA-256', 'text'),
  ),
  'SubtleCrypto: HMAC': () => outcomes(...['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'].flatMap(hash => [3, 200].map(length => async () => {
    const key = await crypto.subtle.importKey('raw', new Uint8Array(length).fill(7), { name: 'HMAC', hash }, false, ['sign', 'verify'])
    const signature = await crypto.subtle.sign('HMAC', key, bytes('body'))
    const verdicts = [signature, signature.slice(1)].map(given => crypto.subtle.verify('HMAC', key, given, bytes('body')))
    return [hex(signature), await Promise.all(verdicts)]
  }))),
  'SubtleCrypto: AES-GCM': () => outcomes(...[16, 24, 32].flatMap(keyBytes => [
    [12, 0, {}], [12, 33, { additionalData: bytes('head') }], [16, 16, { tagLength: 96 }], [60, 150_001, { additionalData: new Uint8Array(70_001) }],
  ].map(([ivBytes, textBytes, more]) => async () => {
    const key = await crypto.subtle.importKey('raw', new Uint8Array(keyBytes).fill(1), 'AES-GCM', false, ['encrypt', 'decrypt'])
    const mode = { name: 'AES-GCM', iv: new Uint8Array(ivBytes).fill(255), ...more }
    const sealed = new Uint8Array(await crypto.subtle.encrypt(mode, key, new Uint8Array(textBytes).fill(2)))
    const opened = new Uint8Array(await crypto.subtle.decrypt(mode, key, sealed))
    const spoilt = await outcomes(() => crypto.subtle.decrypt(mode, key, sealed.with(0, sealed[0] ^ 1)), () => crypto.subtle.decrypt(mode, key, sealed.slice(0, 3)))
    return [sealed.length, hex(sealed.slice(-48)), opened.length, opened.every(byte => byte === 2), spoilt]
  }))),
  'SubtleCrypto: PBKDF2 and HKDF': () => outcomes(...[
    [{ name: 'PBKDF2', hash: 'SHA-256', iterations: 20_000 }, 256],
    [{ name: 'PBKDF2', hash: 'SHA-1', iterations: 1 }, 400],
    [{ name: 'PBKDF2', hash: 'SHA-512', iterations: 0 }, 256],
    [{ name: 'PBKDF2', hash: 'SHA-512', iterations: 2 }, 7],
    [{ name: 'HKDF', hash: 'SHA-256', info: bytes('use') }, 600],
  ].map(([algorithm, bits]) => async () => {
    const key = await crypto.subtle.importKey('raw', bytes('口令'), algorithm.name, false, ['deriveBits'])
    return hex(await crypto.subtle.deriveBits({ ...algorithm, salt: bytes('salt') }, key, bits))
  })),
  'SubtleCrypto: a derived key wraps another': async () => {
    const { subtle } = crypto
    const phrase = await subtle.importKey('raw', bytes('phrase'), 'PBKDF2', false, ['deriveKey'])
    const derivation = { name: 'PBKDF2', hash: 'SHA-256', salt: bytes('salt'), iterations: 10 }
    const wrapper = await subtle.deriveKey(derivation, phrase, { name: 'AES-GCM', length: 256 }, true, ['wrapKey', 'unwrapKey'])
    const mode = { name: 'AES-GCM', iv: new Uint8Array(12) }
    const wrapped = await subtle.wrapKey('raw', wrapper, wrapper, mode)
    const unwrapped = await subtle.unwrapKey('raw', wrapped, wrapper, mode, { name: 'HMAC', hash: 'SHA-256' }, true, ['sign'])
    const jwk = await subtle.exportKey('jwk', unwrapped)
    const imported = await subtle.importKey('jwk', jwk, { name: 'HMAC', hash: 'SHA-256' }, true, ['sign'])
    return [hex(wrapped), jwk, hex(await subtle.exportKey('raw', imported))]
  },
  'SubtleCrypto: what it refuses': async () => {
    const { subtle } = crypto
    const signer = await subtle.generateKey({ name: 'HMAC', hash: 'SHA-256' }, false, ['sign'])
    return outcomes(
      () => subtle.verify('HMAC', signer, bytes('a'), bytes('a')),
      () => subtle.encrypt({ name: 'AES-GCM', iv: new Uint8Array(12) }, signer, bytes('a')),
      () => subtle.sign('HMAC', {}, bytes('a')),
      () => subtle.importKey('raw', new Uint8Array(5), 'AES-GCM', false, ['encrypt']),
      () => subtle.importKey('raw', new Uint8Array(16), 'AES-GCM', false, ['sign']),
      () => subtle.importKey('raw', new Uint8Array(16), 'AES-GCM', false, []),
      () => subtle.importKey('raw', bytes('a'), 'HMAC', false, ['sign']),
      () => subtle.importKey('raw', bytes('a'), 'ROT13', false, ['sign']),
      () => subtle.importKey('raw', bytes('a'), 'PBKDF2', true, ['deriveBits']),
    )
  },
  'CryptoKey: one that is not extractable': recorded(['throws InvalidAccessError'], () => outcomes(async () =>
    crypto.subtle.exportKey('raw', await crypto.subtle.generateKey({ name: 'AES-GCM', length: 256 }, false, ['encrypt'])))),
  'CryptoKey': recorded([
    [true, 'secret', true, { name: 'HMAC', hash: { name: 'SHA-512' }, length: 1024 }, ['sign']],
    [true, 'secret', true, { name: 'AES-GCM', length: 128 }, ['encrypt']],
  ], () => Promise.all([[{ name: 'HMAC', hash: 'SHA-512' }, 'sign'], [{ name: 'AES-GCM', length: 128 }, 'encrypt']].map(async ([algorithm, usage]) => {
    const key = await crypto.subtle.generateKey(algorithm, true, [usage])
    return [key instanceof CryptoKey, key.type, key.extractable, key.algorithm, key.usages]
  }))),
}
