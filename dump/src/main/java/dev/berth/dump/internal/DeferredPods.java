package dev.berth.dump.internal;

import dev.berth.kubernetes.internal.translate.ObjectKey;
import io.fabric8.kubernetes.api.model.Pod;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import tools.jackson.databind.json.JsonMapper;

/**
 * The bound pods that looked for an object, which may come later in a dump. Most pods have an
 * owner, so each is kept only as compressed text, and read again only if what it looked for has
 * changed.
 */
final class DeferredPods {
  @SuppressWarnings("ArrayRecordComponent") // It is never compared or handed out.
  private record Entry(byte[] json, List<ObjectKey> reads, long readAt, boolean hasClaims) {
    Pod read() {
      return JsonMapper.shared()
          .readValue(new InflaterInputStream(new ByteArrayInputStream(json)), Pod.class);
    }
  }

  private final Map<String, Entry> pods = new LinkedHashMap<>();
  private final Map<ObjectKey, ObjectKey> keys = new HashMap<>();
  private final Map<ObjectKey, Long> changedAt = new HashMap<>();
  private long time;

  void put(String name, Item pod, Set<ObjectKey> reads, boolean hasClaims) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    try {
      JsonMapper.shared().writeValue(new DeflaterOutputStream(bytes, deflater), pod.tree());
    } finally {
      deflater.end();
    }
    List<ObjectKey> shared =
        reads.stream().map(key -> keys.computeIfAbsent(key, same -> same)).toList();
    pods.put(name, new Entry(bytes.toByteArray(), shared, time, hasClaims));
  }

  void remove(String name) {
    pods.remove(name);
  }

  void changed(Set<ObjectKey> changes) {
    time++;
    changes.stream().filter(keys::containsKey).forEach(key -> changedAt.put(key, time));
  }

  /** Gives each pod that is out of date, with its name, and forgets them all. */
  void drain(BiConsumer<String, Pod> consumer) {
    pods.forEach(
        (name, pod) -> {
          if (pod.hasClaims
              || pod.reads.stream().anyMatch(key -> changedAt.getOrDefault(key, 0L) > pod.readAt)) {
            consumer.accept(name, pod.read());
          }
        });
    // The first pod of a claim did not know that it shares it.
    pods.values().removeIf(pod -> !pod.hasClaims);
    pods.forEach((name, pod) -> consumer.accept(name, pod.read()));
    pods.clear();
    keys.clear();
    changedAt.clear();
  }
}
