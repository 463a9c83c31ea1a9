package dev.berth.kubernetes.internal.api;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Calls the API server with a client's address and credentials. */
public final class ClientApi implements Api {
  private static final int TIMEOUT_SECONDS = 8;

  private final HttpClient http;
  private final String root;

  public ClientApi(KubernetesClient client) {
    // No retries: they would block on a refused eviction, and repeat a binding that we gave up.
    http =
        client
            .newClient(
                new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
                    .withRequestRetryBackoffLimit(0)
                    .build())
            .getHttpClient();
    String url = client.getMasterUrl().toString();
    root = url.endsWith("/") ? url : url + "/";
  }

  @Override
  public Answer call(String method, String path, @Nullable String body) {
    HttpRequest.Builder request =
        http.newHttpRequestBuilder().uri(root + path).timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
    if (body != null) {
      String type = method.equals("PATCH") ? "strategic-merge-patch+json" : "json";
      request.method(method, "application/" + type, body);
    }
    try {
      HttpResponse<String> response =
          http.sendAsync(request.build(), String.class).get(TIMEOUT_SECONDS + 1, TimeUnit.SECONDS);
      return new Answer(response.code(), requireNonNullElse(response.body(), ""));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return new Answer(NO_ANSWER, "interrupted");
    } catch (ExecutionException | TimeoutException e) {
      return new Answer(NO_ANSWER, "no answer from the API server: " + Throwables.getRootCause(e));
    }
  }
}
