"""A broker that demands TLS, client certificates or passwords, and enforces ACLs."""

import secrets
import subprocess

from tests.support.broker import Cluster, free_port

LISTENERS = {
    "TLS": "SSL",
    "MTLS": "SSL",
    "MISNAMED": "SSL",
    "SASL": "SASL_PLAINTEXT",
    "SASLTLS": "SASL_SSL",
    "OAUTH": "SASL_PLAINTEXT",
}
USERS = ("trusted", "limited", "novice", "metered")
QUOTA = 2**20  # Bytes a second that `metered` may read, and may write.
LOGIN = "org.apache.kafka.common.security"


class SecuredCluster(Cluster):
    """`address` stays open, for setting tests up; `listener(name)` gives the guarded ones.

    The users `trusted` and `metered` and the certificate `client` may do anything. The others may
    do only what an ACL grants. The MISNAMED listener shows a valid certificate for some other
    host. The OAUTH listener takes unsigned tokens with the scope `kafka`, until they expire.
    """

    def __init__(self):
        super().__init__()
        self.password = secrets.token_hex(12)
        self.guarded_ports = {name: free_port() for name in LISTENERS}
        self._make_certificates()

    def listener(self, name):
        return f"127.0.0.1:{self.guarded_ports[name]}"

    def file(self, name):
        return str(self.folder / name)

    def start(self, *nodes):
        scram = ",".join(f"SCRAM-SHA-{bits}=[password={self.password}]" for bits in (256, 512))
        quota = f"consumer_byte_rate={QUOTA},producer_byte_rate={QUOTA}"
        for user, config in ("trusted", scram), ("metered", quota):
            arguments = f"--zookeeper 127.0.0.1:{self.zookeeper_port} --alter --add-config {config}"
            arguments += f" --entity-type users --entity-name {user}"
            self._run(*self.java("kafka.admin.ConfigCommand", *arguments.split()))
        super().start(*nodes)

    def settings(self, node):
        settings = super().settings(node)
        for name in LISTENERS:
            settings["listeners"] += f",{name}://{self.listener(name)}"
        users = " ".join(f'user_{name}="{self.password}"' for name in USERS)
        for name in ("sasl", "sasltls"):
            prefix = f"listener.name.{name}"
            plain = f"{LOGIN}.plain.PlainLoginModule required {users};"
            settings[f"{prefix}.plain.sasl.jaas.config"] = plain
            for bits in (256, 512):
                scram = f"{LOGIN}.scram.ScramLoginModule required;"
                settings[f"{prefix}.scram-sha-{bits}.sasl.jaas.config"] = scram
        protocols = LISTENERS | {"PLAINTEXT": "PLAINTEXT"}
        return settings | {
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "listener.name.mtls.ssl.client.auth": "required",
            "listener.name.misnamed.ssl.keystore.location": "misnamed.p12",
            "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
            "listener.name.oauth.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "listener.name.oauth.oauthbearer.sasl.jaas.config": (
                f"{LOGIN}.oauthbearer.OAuthBearerLoginModule required "
                'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";'
            ),
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "ssl.keystore.location": "broker.p12",
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.password": self.password,
            "ssl.truststore.location": "trust.p12",
            "ssl.truststore.type": "PKCS12",
            "ssl.truststore.password": self.password,
            "authorizer.class.name": "kafka.security.auth.SimpleAclAuthorizer",
            "super.users": "User:ANONYMOUS;User:trusted;User:metered;User:CN=client",
        }

    def _make_certificates(self):
        """Write each as .pem and .key. `stranger` is an authority that has signed nothing."""
        key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        authority = "-addext keyUsage=critical,keyCertSign"
        leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=critical,CA:FALSE"
        kinds = {
            "ca": authority,
            "stranger": authority,
            "broker": f"{leaf} -addext subjectAltName=IP:127.0.0.1",
            "misnamed": f"{leaf} -addext subjectAltName=DNS:elsewhere.invalid",
            "client": leaf,
        }
        for name, extra in kinds.items():
            files = f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
            self._run(*f"openssl req -x509 -days 2 {key} {files} {extra}".split())
        for name in ("broker", "misnamed"):
            export = f"-export -in {name}.pem -inkey {name}.key -out {name}.p12"
            self._run(*f"openssl pkcs12 {export} -passout pass:{self.password}".split())
        trust = f"-importcert -noprompt -file ca.pem -keystore trust.p12 -storepass {self.password}"
        self._run(self.home / "jdk/bin/keytool", *trust.split())

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
