package dev.berth.kubernetes.internal.api;

import com.google.common.escape.Escaper;
import com.google.common.net.UrlEscapers;
import dev.berth.kubernetes.internal.wire.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** One blocking call to the API server, never retried. */
@FunctionalInterface
public interface Api {
  /** The status of a call that was not answered, and so may yet take effect. */
  int NO_ANSWER = 0;

  /** As a method: a PATCH with a JSON merge patch, which custom resources need. */
  String MERGE_PATCH = "MERGE_PATCH";

  /** What came back. */
  record Answer(int status, String body) {
    public boolean ok() {
      return status / 100 == 2;
    }

    /** Whether the call certainly had no effect. */
    public boolean refused() {
      return status / 100 == 4;
    }

    /** The server's own words where there are some. */
    public String problem() {
      try {
        return status + " " + Json.tree(body).path("message").asString("");
      } catch (JacksonException e) {
        return status == NO_ANSWER ? body : "status " + status;
      }
    }
  }

  /** Returns the path of one object in a namespace, under a root such as {@code api/v1}. */
  static String path(String root, String namespace, String plural, String name) {
    Escaper segment = UrlEscapers.urlPathSegmentEscaper();
    return String.join(
        "/", root, "namespaces", segment.escape(namespace), plural, segment.escape(name));
  }

  /**
   * Makes a call.
   *
   * @param path from the server's root, without a leading slash
   * @param body JSON, which for PATCH is a strategic merge patch; null for GET
   */
  Answer call(String method, String path, @Nullable String body);
}
