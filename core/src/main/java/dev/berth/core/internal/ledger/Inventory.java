package dev.berth.core.internal.ledger;

import com.google.common.base.Suppliers;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import dev.berth.core.model.Device;
import dev.berth.core.model.DeviceRequest;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A node's devices as arrays, its cards and their MIG instances included. Like nodes share one, and
 * with it the answers to selectors. Thread-safe.
 */
public final class Inventory {
  private static final Interner<Inventory> KNOWN = Interners.newWeakInterner();
  private static final int MAX_CACHED = 64;

  /**
   * The devices that a request accepts.
   *
   * @param failure what its predicate threw on some device, or null
   * @param anyUnusable whether it takes all, and gets none since it cannot use one
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Matches(int[] devices, @Nullable String failure, boolean anyUnusable) {}

  private record Spec(List<Gpu> gpus, List<Device> devices, Map<String, Long> counters) {}

  private final Spec spec;
  private final int hash;
  private final Supplier<DeviceTable> table;
  private final Map<DeviceRequest, Matches> matches = new ConcurrentHashMap<>();
  private final Map<String, int[]> values = new ConcurrentHashMap<>();

  private Inventory(Spec spec) {
    this.spec = spec;
    hash = spec.hashCode();
    table = Suppliers.memoize(() -> new DeviceTable(spec.gpus, spec.devices, spec.counters));
  }

  static Inventory of(Node node) {
    List<Gpu> healed = node.gpus().stream().map(gpu -> gpu.withHealthy(true)).toList();
    return KNOWN.intern(new Inventory(new Spec(healed, node.devices(), node.counters())));
  }

  public DeviceTable table() {
    return table.get();
  }

  /** For a request without alternatives. */
  public Matches matches(DeviceRequest request) {
    return cached(matches, request, this::select);
  }

  private Matches select(DeviceRequest request) {
    IntStream.Builder found = IntStream.builder();
    String failure = null;
    for (int i = 0; i < table().size(); i++) {
      try {
        Device device = table().device(i);
        if (request.accepts(device)) {
          if (request.usable().isPresent() && !request.usable().get().test(device)) {
            return new Matches(new int[0], null, true);
          }
          found.add(i);
        }
      } catch (RuntimeException e) {
        failure = e.toString();
      }
    }
    return new Matches(found.build().toArray(), failure, false);
  }

  /** By device, a number below their count for each value of an attribute, or -1 if it has none. */
  public int[] values(String attribute) {
    return cached(values, attribute, this::number);
  }

  private int[] number(String attribute) {
    Map<String, Integer> numbers = new HashMap<>();
    int[] byDevice = new int[table().size()];
    for (int i = 0; i < byDevice.length; i++) {
      String value = table().device(i).attributes().get(attribute);
      byDevice[i] = value == null ? -1 : numbers.computeIfAbsent(value, unused -> numbers.size());
    }
    return byDevice;
  }

  private static <K, V> V cached(Map<K, V> cache, K key, Function<K, V> compute) {
    V value = cache.get(key);
    if (value == null) {
      value = compute.apply(key);
      if (cache.size() >= MAX_CACHED) {
        cache.clear();
      }
      cache.put(key, value);
    }
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Inventory that && hash == that.hash && spec.equals(that.spec);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
