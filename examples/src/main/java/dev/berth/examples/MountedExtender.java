package dev.berth.examples;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.berth.kubernetes.Extender;
import dev.berth.kubernetes.Reply;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.Executors;

/** Serves the extender from the JDK's server. It reads kubeconfig and policy.yaml in its folder. */
public final class MountedExtender {
  private MountedExtender() {}

  public static void main(String[] args) throws IOException {
    Config config = Config.fromKubeconfig(new File("kubeconfig"));
    KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
    Extender extender =
        Extender.builder(client).schedulerName("berth").policy(Path.of("policy.yaml")).build();
    extender.start();

    System.setProperty("sun.net.httpserver.nodelay", "true"); // or each reply waits 40 ms
    int port = Integer.getInteger("port", 8080);
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    HttpServer server = HttpServer.create(address, 0);
    server.setExecutor(Executors.newCachedThreadPool()); // so that a bind never holds up a filter
    server.createContext("/", exchange -> answer(extender, exchange));
    server.start();
  }

  private static void answer(Extender extender, HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      Reply reply = extender.handle(method, exchange.getRequestURI(), exchange.getRequestBody());
      exchange.getResponseHeaders().set("Content-Type", reply.contentType());
      if (method.equals("HEAD")) {
        exchange.sendResponseHeaders(reply.status(), -1);
      } else {
        exchange.sendResponseHeaders(reply.status(), reply.length());
        reply.writeTo(exchange.getResponseBody());
      }
    }
  }
}
