package dev.berth.core.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The name of something a node has and a pod asks for. Amounts are exact: {@link #CPU} in
 * millicores, {@link #MEMORY} in bytes, {@link #GPU} in thousandths of a card, the rest in units.
 */
public final class Resource implements Comparable<Resource> {
  public static final Resource CPU = new Resource("cpu", 0);
  public static final Resource MEMORY = new Resource("memory", 1);
  public static final Resource GPU = new Resource("gpu", 2);

  /** Pod slots. Every pod takes one. */
  public static final Resource PODS = new Resource("pods", 3);

  static final List<Resource> BUILT_IN = List.of(CPU, MEMORY, GPU, PODS);
  static final int BUILT_IN_COUNT = 4;
  private static final String MODEL_PREFIX = "gpu/";
  private static final int MAX_NAME_LENGTH = 317;

  // Any other name is an extended resource, and tpu is no slip for gpu, so these are listed.
  private static final Map<String, String> SLIPS =
      Map.of(
          "cpus", "cpu", "cup", "cpu", "pcu", "cpu", "gpus", "gpu", "gup", "gpu", "pgu", "gpu",
          "mem", "memory", "ram", "memory", "pod", "pods");

  private final String name;

  /** The rank of a built-in resource; {@link #BUILT_IN_COUNT} for the rest. */
  final int position;

  private Resource(String name, int position) {
    this.name = name;
    this.position = position;
  }

  /**
   * Returns the resource of this name, such as {@code cpu} or {@code rdma/hca}.
   *
   * @throws IllegalArgumentException for a slip for a built-in name, such as {@code GPU} or {@code
   *     gpus}
   */
  public static Resource of(String name) {
    requireNonNull(name, "name");
    return switch (name) {
      case "cpu" -> CPU;
      case "memory" -> MEMORY;
      case "gpu" -> GPU;
      case "pods" -> PODS;
      default -> extended(name);
    };
  }

  /** Returns {@code gpu/MODEL}, by which queues count the cards of one model, in thousandths. */
  public static Resource gpu(String model) {
    return new Resource(MODEL_PREFIX + requireNonNull(model, "model"), BUILT_IN_COUNT);
  }

  /** The card model of a resource that {@link #gpu} returns. */
  public Optional<String> gpuModel() {
    return name.startsWith(MODEL_PREFIX)
        ? Optional.of(name.substring(MODEL_PREFIX.length()))
        : Optional.empty();
  }

  private static Resource extended(String name) {
    checkArgument(
        !name.isBlank() && name.length() <= MAX_NAME_LENGTH,
        "a resource name has %s characters; use 1 to %s",
        name.strip().length(),
        MAX_NAME_LENGTH);
    for (Resource known : BUILT_IN) {
      checkArgument(
          !known.name.equalsIgnoreCase(name.strip()),
          "resource \"%s\" is not known; write \"%s\"",
          name,
          known.name);
    }
    String meant = SLIPS.get(Ascii.toLowerCase(name));
    checkArgument(meant == null, "unknown resource \"%s\"; did you mean \"%s\"?", name, meant);
    return new Resource(name, BUILT_IN_COUNT);
  }

  public String name() {
    return name;
  }

  /**
   * Reads a Kubernetes quantity such as {@code 500m}, {@code 1.5Gi} or {@code 2e3} into this
   * resource's unit. A remainder below one unit rounds up, so {@code 512m} of memory is one byte,
   * which builders and {@link Resources} refuse.
   *
   * @throws IllegalArgumentException if it is malformed, negative or above {@link Resources#MAX}
   */
  public long parse(String quantity) {
    requireNonNull(quantity, "quantity");
    return Quantities.parse(name, quantity, unit());
  }

  /** Like {@link #parse}, but refuses a slip such as {@code 512m} of memory. */
  long parseStrictly(String quantity) {
    return Quantities.parseStrictly(name, quantity, unit());
  }

  /** Writes an amount in a short spelling that {@link #parse} reads back exactly. */
  public String format(long amount) {
    return switch (unit()) {
      case THOUSANDTHS -> Quantities.thousandths(amount);
      case BYTES -> Quantities.bytes(amount);
      case PIECES -> Long.toString(amount);
    };
  }

  private Quantities.Unit unit() {
    if (equals(CPU) || equals(GPU) || name.startsWith(MODEL_PREFIX)) {
      return Quantities.Unit.THOUSANDTHS;
    }
    boolean bytes = equals(MEMORY) || name.contains("storage") || name.startsWith("hugepages-");
    return bytes ? Quantities.Unit.BYTES : Quantities.Unit.PIECES;
  }

  /** Orders cpu, memory, gpu and pods first, then the rest by name. */
  @Override
  public int compareTo(Resource other) {
    requireNonNull(other, "other");
    return position != other.position ? position - other.position : name.compareTo(other.name);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other
        || (other instanceof Resource that && position == that.position && name.equals(that.name));
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
