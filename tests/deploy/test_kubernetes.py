"""Every kustomization, against a real API server. No pod runs: there is no kubelet."""

import json
import ssl
import uuid
from contextlib import closing
from http.client import HTTPSConnection

import pytest
import yaml

from tests.support.broker import free_port
from tests.support.command import termsieve
from tests.support.tools import DEPLOY, call, server
from tests.support.waiting import wait_until

ROOT = DEPLOY / "kubernetes"
KUSTOMIZATIONS = sorted(str(p.parent.relative_to(ROOT)) for p in ROOT.rglob("kustomization.yaml"))


def built(name):
    return list(yaml.safe_load_all(call("kustomize", "build", ROOT / name)))


def of_kind(objects, kind):
    return [each for each in objects if each["kind"] == kind]


class Cluster:
    def __init__(self, folder, port, token):
        self._authority, self._port = folder / "certificates/apiserver.crt", port
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(self, method, path, body=None):
        context = ssl.create_default_context(cafile=self._authority)
        with closing(HTTPSConnection("127.0.0.1", self._port, context=context)) as connection:
            connection.request(method, path, body and json.dumps(body), self._headers)
            response = connection.getresponse()
            return response.status, response.getheader("Warning", ""), response.read().decode()

    def is_ready(self):
        try:
            return self.ask("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def restricted_namespace(self):
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        metadata = {"name": uuid.uuid4().hex, "labels": labels}
        assert self.ask("POST", "/api/v1/namespaces", {"metadata": metadata})[0] == 201
        return metadata["name"]

    def objections(self, namespace, thing):
        """Create it, and return the server's refusal or warnings."""
        group = "api/v1" if thing["apiVersion"] == "v1" else f"apis/{thing['apiVersion']}"
        plural = thing["kind"].lower().replace("policy", "policie") + "s"
        path = f"/{group}/namespaces/{namespace}/{plural}?fieldValidation=Strict"
        status, warnings, answer = self.ask("POST", path, thing)
        return warnings if status == 201 else f"{status} {answer}"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("kubernetes"), uuid.uuid4().hex
    (folder / "tokens").write_text(f"{token},test,1,system:masters\n")
    call("openssl", "genrsa", "-out", folder / "key", "2048")
    port, store, peer = free_port(), *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = f"""--listen-client-urls={store} --advertise-client-urls={store}
        --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
        --initial-cluster=default={peer}"""
    api = f"""--etcd-servers={store} --bind-address=127.0.0.1 --secure-port={port}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=certificates
        --token-auth-file=tokens --service-account-key-file=key
        --service-account-signing-key-file=key --service-account-issuer=test
        --service-cluster-ip-range=10.0.0.0/24 --disable-admission-plugins=ServiceAccount"""
    with server("etcd", folder, *etcd.split()), server("kube-apiserver", folder, *api.split()):
        cluster = Cluster(folder, port, token)
        wait_until(cluster.is_ready, f"the API server, whose log is in {folder}")
        yield cluster


def pod_of(deployment):
    template = deployment["spec"]["template"]
    metadata = template["metadata"] | {"name": deployment["metadata"]["name"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def test_the_api_server_accepts_each_and_would_refuse_a_worse_one(cluster):
    assert {"base", "split", "monitored"} <= set(KUSTOMIZATIONS)
    for name in KUSTOMIZATIONS:
        objects, namespace = built(name), cluster.restricted_namespace()
        pods = [pod_of(each) for each in of_kind(objects, "Deployment")]
        assert pods
        for thing in objects + pods:
            if thing["kind"] != "ServiceMonitor":
                assert cluster.objections(namespace, thing) == "", name

    namespace, (container,) = cluster.restricted_namespace(), pods[0]["spec"]["containers"]
    container["securityContext"]["allowPrivilegeEscalation"] = True
    assert "violates PodSecurity" in cluster.objections(namespace, pods[0])
    container["livenesProbe"] = {}
    assert "unknown field" in cluster.objections(namespace, pods[0])


def test_split_roles_select_only_their_own_pods():
    objects, roles = built("split"), []
    for pod in map(pod_of, of_kind(objects, "Deployment")):
        roles.append(pod["spec"]["containers"][0]["args"][-1])
        for kind, key in [("PodDisruptionBudget", "selector"), ("NetworkPolicy", "podSelector")]:
            selectors = [each["spec"][key]["matchLabels"] for each in of_kind(objects, kind)]
            assert sum(s.items() <= pod["metadata"]["labels"].items() for s in selectors) == 1
    assert roles == ["--role=filter", "--role=learn"]


def test_the_monitor_finds_the_port_that_the_daemon_is_told_to_open(tmp_path):
    objects = built("monitored")
    kinds = "ServiceMonitor", "Service", "Deployment", "ConfigMap"
    (monitor,), (service,), (deployment,), (files,) = (of_kind(objects, kind) for kind in kinds)
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    (port,), (opened,) = service["spec"]["ports"], container["ports"]
    assert monitor["spec"]["selector"]["matchLabels"] == service["metadata"]["labels"]
    assert monitor["spec"]["endpoints"][0]["port"] == port["name"]
    assert port["targetPort"] == opened["name"]
    assert f"--set=http.listen=[::]:{opened['containerPort']}" in container["args"]

    (tmp_path / "termsieve.yaml").write_text(files["data"]["termsieve.yaml"])
    options = (each.replace("/etc/termsieve", str(tmp_path)) for each in container["args"][1:])
    assert termsieve("check", "--offline", *options).returncode == 0
