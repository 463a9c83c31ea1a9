package dev.berth.kubernetes.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.io.Closeables;
import dev.berth.kubernetes.internal.report.Log;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Calls the API server with a client's address and credentials. A connection can go silent without
 * closing, so when an answer is overdue all connections are replaced. Thread-safe.
 */
public final class ClientApi implements Api, AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(8);

  /** A pool of connections, and the watches that are open on it. */
  private record Pool(HttpClient http, Set<InputStream> watches, Runnable release) {
    static Pool of(KubernetesClient client, Runnable release) {
      // No retries: they would block on a refused eviction, and repeat a binding that we gave up.
      HttpClient http =
          client
              .newClient(
                  new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
                      .withRequestRetryBackoffLimit(0)
                      .build())
              .getHttpClient();
      return new Pool(http, ConcurrentHashMap.newKeySet(), release);
    }
  }

  private final KubernetesClient client;
  private final String root;
  private volatile Pool pool;
  private boolean closed;

  public ClientApi(KubernetesClient client) {
    this.client = client;
    pool = Pool.of(client, () -> {});
    String url = client.getMasterUrl().toString();
    root = url.endsWith("/") ? url : url + "/";
  }

  @Override
  public Answer call(String method, String path, @Nullable String body) {
    return call(method, path, body, TIMEOUT);
  }

  Answer get(String path, Duration timeout) {
    return call("GET", path, null, timeout);
  }

  private Answer call(String method, String path, @Nullable String body, Duration timeout) {
    Pool used = pool;
    HttpRequest.Builder request = used.http.newHttpRequestBuilder().uri(root + path);
    if (body != null) {
      switch (method) {
        case "PATCH" -> request.patch("application/strategic-merge-patch+json", body);
        case MERGE_PATCH -> request.patch("application/merge-patch+json", body);
        default -> request.method(method, "application/json", body);
      }
    }
    try {
      HttpResponse<String> response = send(used, request, String.class, timeout);
      return new Answer(response.code(), requireNonNullElse(response.body(), ""));
    } catch (IOException e) {
      return noAnswer(e);
    }
  }

  /**
   * Hands over each line of a stream until the server ends it.
   *
   * @param limit after which a stream that is still open counts as silent
   */
  Answer watch(String path, Duration limit, Runnable opened, Consumer<String> lines) {
    Pool used = pool;
    HttpRequest.Builder request = used.http.newHttpRequestBuilder().uri(root + path);
    try {
      HttpResponse<InputStream> response = send(used, request, InputStream.class, TIMEOUT);
      InputStream stream = response.body();
      used.watches.add(stream);
      after(limit, () -> replaceIfOpen(used, stream));
      try (BufferedReader reader = new BufferedReader(new InputStreamReader(stream, UTF_8))) {
        if (!response.isSuccessful()) {
          return new Answer(response.code(), reader.lines().collect(Collectors.joining()));
        }
        opened.run();
        reader.lines().forEach(lines);
        return new Answer(response.code(), "");
      } finally {
        used.watches.remove(stream);
      }
    } catch (IOException | UncheckedIOException e) {
      return noAnswer(e);
    }
  }

  private <T> HttpResponse<T> send(
      Pool used, HttpRequest.Builder request, Class<T> body, Duration timeout) throws IOException {
    request.timeout(timeout.toMillis(), TimeUnit.MILLISECONDS);
    try {
      return used.http
          .sendAsync(request.build(), body)
          .get(timeout.toMillis() + 1000, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    } catch (ExecutionException | TimeoutException e) {
      if (Throwables.getCausalChain(e).stream()
          .anyMatch(it -> it instanceof TimeoutException || it instanceof HttpTimeoutException)) {
        replace(used);
      }
      throw new IOException(e);
    }
  }

  private static Answer noAnswer(Exception e) {
    return new Answer(NO_ANSWER, "no answer from the API server: " + Throwables.getRootCause(e));
  }

  private void replaceIfOpen(Pool used, InputStream stream) {
    if (used.watches.contains(stream)) {
      replace(used);
      Closeables.closeQuietly(stream);
    }
  }

  private synchronized void replace(Pool silent) {
    if (pool.equals(silent) && !closed) {
      Log.warn("the API server is silent; connecting again");
      KubernetesClient fresh =
          new KubernetesClientBuilder().withConfig(client.getConfiguration()).build();
      pool = Pool.of(fresh, fresh::close);
      silent.watches.forEach(Closeables::closeQuietly);
      // Calls that are under way may still be answered.
      after(TIMEOUT, silent.release);
    }
  }

  private static void after(Duration wait, Runnable task) {
    CompletableFuture.delayedExecutor(wait.toMillis(), TimeUnit.MILLISECONDS).execute(task);
  }

  /** Leaves open the client that it was given. */
  @Override
  public synchronized void close() {
    closed = true;
    pool.watches.forEach(Closeables::closeQuietly);
    pool.release.run();
  }
}
