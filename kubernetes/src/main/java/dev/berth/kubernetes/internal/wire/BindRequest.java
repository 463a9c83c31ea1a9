package dev.berth.kubernetes.internal.wire;

import java.util.Arrays;
import java.util.List;

/** The request of bind. */
public record BindRequest(String namespace, String name, String uid, String node) {
  private static final List<String> KEYS = List.of("PodNamespace", "PodName", "PodUID", "Node");

  public static BindRequest read(byte[] body) {
    String[] values = {"", "", "", ""};
    Json.readEnvelope(
        body,
        (key, in) -> {
          for (int i = 0; i < values.length; i++) {
            if (KEYS.get(i).equalsIgnoreCase(key)) {
              values[i] = Json.string(in, KEYS.get(i) + " must be a string");
            }
          }
        });
    int missing = Arrays.asList(values).indexOf("");
    if (missing >= 0) {
      throw new BadRequest("the request has no " + KEYS.get(missing) + "; send all of " + KEYS);
    }
    return new BindRequest(values[0], values[1], values[2], values[3]);
  }
}
