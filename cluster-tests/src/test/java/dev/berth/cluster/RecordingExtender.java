package dev.berth.cluster;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;

/**
 * Stands in for Berth: notes the nodes that kube-scheduler's own filters passed, and takes none.
 */
final class RecordingExtender implements AutoCloseable {
  private final KubernetesSerialization json = new KubernetesSerialization();
  private final Map<String, Set<String>> offers = new ConcurrentHashMap<>();
  private final HttpServer server;
  private final KubeScheduler scheduler;

  /** Starts with a kube-scheduler as shipped, in place of any other. */
  RecordingExtender() throws IOException {
    Schedulers.endAll();
    server = HttpServer.create(Loopback.address(0), 0);
    server.createContext("/extender/filter", this::filter);
    server.start();
    scheduler =
        new KubeScheduler(
            Disk.newDirectory("recorded"), server.getAddress().getPort(), UnaryOperator.identity());
    scheduler.awaitLeading();
  }

  /** The nodes last offered for the pod. With none to offer, kube-scheduler makes no call. */
  Set<String> offered(String pod) {
    return offers.getOrDefault(pod, Set.of());
  }

  String schedulerLog() {
    return scheduler.log();
  }

  private void filter(HttpExchange exchange) throws IOException {
    try (exchange) {
      Map<?, ?> call = json.unmarshal(exchange.getRequestBody(), Map.class);
      Pod pod = json.convertValue(call.get("Pod"), Pod.class);
      String[] names = json.convertValue(call.get("NodeNames"), String[].class);
      offers.put(Pods.name(pod), Set.of(names));
      byte[] reply = "{\"NodeNames\":[]}".getBytes(StandardCharsets.UTF_8);
      exchange.sendResponseHeaders(200, reply.length);
      exchange.getResponseBody().write(reply);
    }
  }

  @Override
  public void close() {
    scheduler.kill();
    server.stop(0);
  }
}
