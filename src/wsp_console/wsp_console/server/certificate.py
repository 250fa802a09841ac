"""HTTPS for a headset on the LAN, which gets WebXR on no other kind of page."""

import datetime
import ipaddress
import ssl
from collections.abc import Sequence
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from wsp_core.io.files import locked, staged

_LIFE = datetime.timedelta(days=397)  # Browsers refuse a longer one.
_DAY = datetime.timedelta(days=1)


def tls_context(folder: Path, hosts: Sequence[str]) -> tuple[ssl.SSLContext, str]:
    """A server's TLS context for these hosts, and its certificate's SHA-256.

    The certificate is kept in the folder, so that a headset has to accept it only once.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "console.pem"
    with locked(folder):
        certificate = _reusable(path, hosts) or _generate(path, hosts)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(path)
    return context, certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _reusable(path: Path, hosts: Sequence[str]) -> x509.Certificate | None:
    try:
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
        serialization.load_pem_private_key(path.read_bytes(), None)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (OSError, ValueError, x509.ExtensionNotFound):
        return None
    lasts = certificate.not_valid_after_utc > datetime.datetime.now(datetime.timezone.utc) + _DAY
    return certificate if lasts and all(_name(host) in names for host in hosts) else None


def _generate(path: Path, hosts: Sequence[str]) -> x509.Certificate:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.timezone.utc)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "wsp console")])
    serial, public = x509.random_serial_number(), key.public_key()
    certificate = (
        x509.CertificateBuilder(subject, subject, public, serial, now - _DAY, now - _DAY + _LIFE)
        .add_extension(x509.SubjectAlternativeName(map(_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    with staged(path) as partial:
        partial.touch(0o600)
        partial.write_bytes(certificate.public_bytes(pem) + secret)
    return certificate
