package dev.berth.cli;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import dev.berth.kubernetes.Extender;
import dev.berth.kubernetes.Reply;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** Serves an extender's routes on the JDK's HTTP server. */
final class HttpHost implements AutoCloseable {
  private static final int BACKLOG = 1024;

  static {
    // Headers and body leave in two writes, and Nagle's algorithm would hold the second for 40 ms.
    System.getProperties().putIfAbsent("sun.net.httpserver.nodelay", "true");
    System.getProperties().putIfAbsent("sun.net.httpserver.maxReqTime", "30");
    System.getProperties().putIfAbsent("sun.net.httpserver.maxConnections", "4096");
    // Longer than Go's 90 s, so that we never close a connection as kube-scheduler reuses it.
    System.getProperties().putIfAbsent("sun.net.httpserver.idleInterval", "120");
  }

  private final HttpServer server;

  /** Unbounded, so that binds that wait for the API server never hold up a filter call. */
  private final ExecutorService threads = Executors.newCachedThreadPool();

  /**
   * Starts listening.
   *
   * @param tls if given, every client must show a certificate that it trusts
   * @param paths which of the extender's routes to serve
   */
  HttpHost(
      InetSocketAddress address,
      @Nullable SSLContext tls,
      Extender extender,
      Predicate<String> paths)
      throws IOException {
    server = tls == null ? HttpServer.create(address, BACKLOG) : mutual(address, tls);
    server.setExecutor(threads);
    server.createContext("/", exchange -> answer(exchange, extender, paths));
    server.start();
  }

  private static HttpServer mutual(InetSocketAddress address, SSLContext tls) throws IOException {
    HttpsServer server = HttpsServer.create(address, BACKLOG);
    server.setHttpsConfigurator(
        new HttpsConfigurator(tls) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = tls.getDefaultSSLParameters();
            parameters.setNeedClientAuth(true);
            connection.setSSLParameters(parameters);
          }
        });
    return server;
  }

  private static void answer(HttpExchange exchange, Extender extender, Predicate<String> paths)
      throws IOException {
    try (exchange) {
      URI target = exchange.getRequestURI();
      if (!paths.test(target.getPath())) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      Reply reply = extender.handle(exchange.getRequestMethod(), target, exchange.getRequestBody());
      exchange.getResponseHeaders().set("Content-Type", reply.contentType());
      if (exchange.getRequestMethod().equals("HEAD")) {
        exchange.sendResponseHeaders(reply.status(), -1);
      } else {
        exchange.sendResponseHeaders(reply.status(), reply.length());
        reply.writeTo(exchange.getResponseBody());
      }
    }
  }

  int port() {
    return server.getAddress().getPort();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
