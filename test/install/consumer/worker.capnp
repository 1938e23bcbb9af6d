using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "agent", worker = (modules = [(name = "worker", esModule = embed "edge/worker.js")], compatibilityDate = "2025-01-01"))],
);
