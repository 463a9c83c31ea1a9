package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.text.VendorResources;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.immutables.value.Value;

/** A machine that runs pods: what it has and what it is like, not what runs on it. */
@Value.Immutable
@SuppressWarnings("immutables:incompat") // Builder wraps the generated one on purpose.
public abstract class Node {
  /** The label that holds a node's name unless it is set to something else. */
  public static final String HOSTNAME = "kubernetes.io/hostname";

  /** The most devices that a node may list. */
  public static final int MAX_DEVICES = 4096;

  Node() {}

  /** Starts a ready node that has nothing yet. */
  public static Builder builder(String name) {
    requireNonNull(name, "name");
    checkArgument(!name.isBlank(), "a node's name is empty; give it one");
    return new Builder(name);
  }

  public abstract String name();

  public abstract Map<String, String> labels();

  public abstract List<Taint> taints();

  /**
   * What pods may use. {@code gpu} is the healthy cards. Of a resource that is not listed the node
   * has none, except that unlisted pod slots have no limit; see also {@link #unlimited}.
   */
  public abstract Resources allocatable();

  /** The cards, by ascending index. */
  public abstract List<Gpu> gpus();

  /** The devices that it lists. Cards and their MIG instances need not be among them. */
  public abstract List<Device> devices();

  /** How much there is of each counter that devices {@linkplain Device#consumes draw on}. */
  public abstract Map<String, Long> counters();

  /** A node that is not ready keeps its pods and takes no new ones. */
  public abstract boolean ready();

  /** A cordoned node takes only pods that tolerate {@code node.kubernetes.io/unschedulable}. */
  public abstract boolean cordoned();

  /** Whether resources that {@link #allocatable} does not list have no limit, cards aside. */
  public abstract boolean unlimited();

  public abstract Node withReady(boolean ready);

  public abstract Node withCordoned(boolean cordoned);

  /** Returns a copy in which one card is healthy or not. */
  public final Node withGpuHealthy(int index, boolean healthy) {
    Optional<Gpu> card = gpus().stream().filter(gpu -> gpu.index() == index).findAny();
    checkArgument(
        card.isPresent(),
        "node \"%s\" has no gpu %s; its cards are %s",
        name(),
        index,
        gpus().stream().map(Gpu::index).toList());
    return toBuilder().gpu(card.orElseThrow().withHealthy(healthy)).build();
  }

  public final Builder toBuilder() {
    return toBuilder(name());
  }

  /** Starts a like node of another name. A hostname label that held the old name follows it. */
  public final Builder toBuilder(String name) {
    Builder copy = builder(name).labels(labels()).ready(ready()).cordoned(cordoned());
    copy.labels.remove(HOSTNAME, name());
    copy.taints.addAll(taints());
    gpus().forEach(copy::gpu);
    devices().forEach(copy::device);
    counters().forEach(copy::counter);
    return copy.allocatable(allocatable().without(Resource.GPU)).unlimited(unlimited());
  }

  /** Builds a node. Each method checks its argument at once, and a later value wins. */
  public static final class Builder {
    private final String name;
    private final Map<String, String> labels = new LinkedHashMap<>();
    private final List<Taint> taints = new ArrayList<>();
    private final SortedMap<Integer, Gpu> gpus = new TreeMap<>();
    private final Map<String, Device> devices = new LinkedHashMap<>();
    private final Map<String, Long> counters = new LinkedHashMap<>();
    private Resources allocatable = Resources.none();
    private boolean ready = true;
    private boolean cordoned;
    private boolean unlimited;

    private Builder(String name) {
      this.name = name;
    }

    /** Sets the cores as a Kubernetes quantity, such as {@code 64} or {@code 63500m}. */
    public Builder cpu(String quantity) {
      return allocatable("cpu", quantity);
    }

    /** Sets the bytes as a Kubernetes quantity, such as {@code 512Gi}. */
    public Builder memory(String quantity) {
      return allocatable("memory", quantity);
    }

    /** Sets the number of pod slots. Without it there is no limit. */
    public Builder pods(int slots) {
      return allocatable(Resource.PODS, slots);
    }

    /**
     * Sets a Kubernetes quantity.
     *
     * @throws IllegalArgumentException for a {@linkplain Resources#with(String, String) slip}, or a
     *     name for cards, such as {@code gpu} or {@code nvidia.com/gpu}
     */
    public Builder allocatable(String resource, String quantity) {
      requireNonNull(resource, "resource");
      requireNonNull(quantity, "quantity");
      return checked(
          () -> {
            VendorResources.refuse(
                resource, quantity, "list them with gpus, as a count and a model");
            allocatable = allocatable.with(notGpu(resource), quantity);
          });
    }

    /**
     * Sets an amount in the resource's own unit. A vendor's name for cards is an ordinary resource
     * here, counted apart from the cards.
     */
    public Builder allocatable(Resource resource, long amount) {
      requireNonNull(resource, "resource");
      return checked(
          () -> allocatable = allocatable.with(Resource.of(notGpu(resource.name())), amount));
    }

    public Builder allocatable(Resources resources) {
      requireNonNull(resources, "resources");
      resources.names().forEach(resource -> allocatable(resource, resources.get(resource)));
      return this;
    }

    /** Sets cards 0 to {@code count - 1}, of unknown memory, in place of any earlier ones. */
    public Builder gpus(int count, String model) {
      return gpus(count, model, "0");
    }

    /** Sets cards 0 to {@code count - 1}, each with this memory, in place of any earlier ones. */
    public Builder gpus(int count, String model, String memory) {
      requireNonNull(model, "model");
      requireNonNull(memory, "memory");
      return checked(
          () -> {
            checkArgument(
                count >= 0 && count <= Gpu.MAX_PER_NODE,
                "gpu count is %s; use 0 to %s",
                count,
                Gpu.MAX_PER_NODE);
            long bytes = Quantities.parseStrictly("gpu memory", memory, Quantities.Unit.BYTES);
            gpus.clear();
            for (int index = 0; index < count; index++) {
              gpu(Gpu.of(index, model).withMemory(bytes));
            }
          });
    }

    /** Adds a card, or replaces the one with its index. */
    public Builder gpu(Gpu gpu) {
      requireNonNull(gpu, "gpu");
      gpus.put(gpu.index(), gpu);
      return this;
    }

    /** Lets each card that has been given so far be {@linkplain Gpu#mig partitioned}. */
    public Builder mig() {
      return checked(() -> gpus.replaceAll((index, gpu) -> gpu.withMig(true)));
    }

    /** Adds a device, or replaces the one of its name. */
    public Builder device(Device device) {
      requireNonNull(device, "device");
      checkArgument(
          devices.size() < MAX_DEVICES || devices.containsKey(device.name()),
          "node \"%s\" has too many devices; use at most %s",
          name,
          MAX_DEVICES);
      devices.put(device.name(), device);
      return this;
    }

    /** Sets how much there is of a counter that devices share. */
    public Builder counter(String counter, long amount) {
      requireNonNull(counter, "counter");
      checkArgument(
          amount >= 0 && amount <= Resources.MAX,
          "node \"%s\": counter %s is %s; use 0 to Resources.MAX",
          name,
          counter,
          amount);
      counters.put(counter, amount);
      return this;
    }

    public Builder label(String key, String value) {
      requireNonNull(key, "key");
      requireNonNull(value, "value");
      labels.put(key, value);
      return this;
    }

    public Builder labels(Map<String, String> added) {
      requireNoNulls(added, "added");
      added.forEach(this::label);
      return this;
    }

    public Builder taint(Taint taint) {
      requireNonNull(taint, "taint");
      taints.add(taint);
      return this;
    }

    public Builder ready(boolean value) {
      ready = value;
      return this;
    }

    public Builder cordoned(boolean value) {
      cordoned = value;
      return this;
    }

    /** See {@link Node#unlimited}. */
    public Builder unlimited(boolean value) {
      unlimited = value;
      return this;
    }

    public Node build() {
      devices.values().forEach(device -> checked(() -> check(device)));
      long healthy = gpus.values().stream().filter(Gpu::healthy).count();
      Map<String, String> allLabels = new LinkedHashMap<>(labels);
      allLabels.putIfAbsent(HOSTNAME, name);
      return ImmutableNode.builder()
          .name(name)
          .labels(allLabels)
          .taints(taints)
          .allocatable(
              gpus.isEmpty() ? allocatable : allocatable.with(Resource.GPU, healthy * Gpu.WHOLE))
          .gpus(gpus.values())
          .devices(devices.values())
          .counters(counters)
          .ready(ready)
          .cordoned(cordoned)
          .unlimited(unlimited)
          .build();
    }

    private void check(Device device) {
      for (String counter : device.consumes().keySet()) {
        checkArgument(
            counters.containsKey(counter),
            "device \"%s\" draws on counter \"%s\", which the node lacks; add it",
            device.name(),
            counter);
      }
      if (device.gpu().isPresent()) {
        Gpu card = gpus.get(device.gpu().getAsInt());
        checkArgument(
            card != null && !card.mig(),
            "device \"%s\" is of gpu %s; add that card, without MIG",
            device.name(),
            device.gpu().getAsInt());
      }
    }

    private static String notGpu(String resource) {
      checkArgument(
          !resource.equals(Resource.GPU.name()),
          "gpu is given as an amount; list the cards with gpus, as a count and a model");
      return resource;
    }

    private Builder checked(Runnable change) {
      try {
        change.run();
        return this;
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException("node \"" + name + "\": " + e.getMessage(), e);
      }
    }
  }
}
