package dev.berth.kubernetes.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import tools.jackson.core.JsonParser;

/** A Pod or Node inside a request. Only its identity is read until more is needed. */
public final class RawObject {
  private static final int MAX_BYTES = 8 << 20;
  private static final int MAX_VALUES = 200_000;
  private static final KubernetesSerialization KUBERNETES = new KubernetesSerialization();

  private final byte[] body;
  private final String what;
  private int start;
  private int end;
  private String namespace = "default";
  private String name = "";
  private String uid = "";
  private String nominatedNode = "";

  private RawObject(byte[] body, String what) {
    this.body = body;
    this.what = what;
  }

  static RawObject read(byte[] body, JsonParser in, String what) {
    RawObject object = new RawObject(body, what);
    object.start = (int) in.currentTokenLocation().getByteOffset();
    Json.readFields(
        in,
        what,
        (key, value) -> {
          if (key.equals("metadata") || key.equals("status")) {
            Json.readFields(value, what + "." + key, object::readField);
          }
        });
    object.end = (int) in.currentTokenLocation().getByteOffset() + 1;
    if (object.start < 0) {
      throw new BadRequest("the body is not UTF-8; send it in that encoding");
    }
    int length = object.end - object.start;
    if (length > MAX_BYTES
        || (length > MAX_VALUES && Json.values(body, object.start, object.end) > MAX_VALUES)) {
      throw new BadRequest(
          413, what + " is too large; the limits are 8 MiB and " + MAX_VALUES + " values");
    }
    if (object.name.isBlank()) {
      throw new BadRequest(what + " has no metadata.name; give it one");
    }
    return object;
  }

  private void readField(String key, JsonParser in) {
    switch (key) {
      case "namespace" -> namespace = text(key, in);
      case "name" -> name = text(key, in);
      case "uid" -> uid = text(key, in);
      case "nominatednodename" -> nominatedNode = text(key, in);
      default -> {}
    }
  }

  private String text(String key, JsonParser in) {
    return Json.string(in, "the " + key + " of " + what + " must be a string");
  }

  public String namespace() {
    return namespace;
  }

  public String name() {
    return name;
  }

  /** Empty if it has none. */
  public String uid() {
    return uid;
  }

  /** Empty if there is none. */
  public String nominatedNode() {
    return nominatedNode;
  }

  public <T extends HasMetadata> T as(Class<T> type) {
    try {
      T object = KUBERNETES.unmarshal(json(), type);
      object.getMetadata().setNamespace(namespace);
      return object;
    } catch (RuntimeException e) {
      throw new BadRequest(
          what + " is not as Kubernetes writes it: " + Throwables.getRootCause(e).getMessage());
    }
  }

  String json() {
    return new String(body, start, end - start, UTF_8);
  }
}
