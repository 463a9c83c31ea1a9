package dev.berth.kubernetes.internal.api;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.ObjectReference;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;

/** Creates Events. */
public final class Events {
  private static final int MAX_MESSAGE = 1024;

  private Events() {}

  /** The type is {@code Normal} or {@code Warning}. */
  public static Api.Answer create(
      Api api, ObjectReference about, String type, String reason, String message, Instant at) {
    String namespace = requireNonNullElse(about.getNamespace(), "default");
    String time = at.truncatedTo(ChronoUnit.SECONDS).toString();
    Map<String, Object> event = new LinkedHashMap<>();
    event.put("apiVersion", "v1");
    event.put("kind", "Event");
    event.put("metadata", Map.of("generateName", "berth-"));
    event.put("involvedObject", about);
    event.put("type", type);
    event.put("reason", reason);
    event.put("message", Ascii.truncate(message, MAX_MESSAGE, "..."));
    event.put("source", Map.of("component", "berth"));
    event.put("firstTimestamp", time);
    event.put("lastTimestamp", time);
    event.put("count", 1);
    return api.call("POST", "api/v1/namespaces/" + namespace + "/events", Json.text(event));
  }
}
