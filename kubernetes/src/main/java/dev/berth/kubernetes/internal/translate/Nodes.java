package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;
import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.model.Taint;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates nodes. A vendor's resource, such as {@code nvidia.com/gpu}, gives the cards and also
 * stays an ordinary resource of nodes and pods. That keeps a pod on its vendor's nodes, and within
 * the count that the kubelet admits.
 */
public final class Nodes {
  private Nodes() {}

  /**
   * Translates a node that has a name. Amounts and taints that cannot be read are left out. A node
   * without a {@code Ready} condition is ready. One that is not ready takes no pod, whatever the
   * pod tolerates.
   */
  public static Node translate(io.fabric8.kubernetes.api.model.Node source) {
    ObjectMeta metadata = Fields.metadata(source);
    NodeSpec spec = requireNonNullElseGet(source.getSpec(), NodeSpec::new);
    NodeStatus status = requireNonNullElseGet(source.getStatus(), NodeStatus::new);
    Map<String, String> labels = orEmpty(metadata.getLabels());
    Resources capacity = amounts(status.getCapacity());
    Resources listed = amounts(status.getAllocatable());
    Resources allocatable = listed.isEmpty() ? capacity : listed;

    Node.Builder node = Node.builder(nullToEmpty(metadata.getName())).labels(labels);
    Optional<Vendor> vendor =
        Stream.concat(Vendor.in(allocatable).stream(), Vendor.in(capacity).stream()).findFirst();
    DividedCards divided = new DividedCards(labels, capacity, allocatable);
    List<Gpu> whole =
        vendor
            .filter(own -> !divided.counts(own.resource()))
            .map(own -> new NodeCards(own, labels, capacity, allocatable).cards())
            .orElse(List.of());
    whole.forEach(node::gpu);
    if (!divided.isEmpty() && vendor.orElse(Vendor.NVIDIA) == Vendor.NVIDIA) {
      divided.addTo(
          node, whole.size(), new NodeCards(Vendor.NVIDIA, labels, capacity, allocatable).first());
    }
    node.allocatable(withoutOtherCards(allocatable, vendor));
    for (io.fabric8.kubernetes.api.model.Taint taint : orEmpty(spec.getTaints())) {
      String key = nullToEmpty(taint.getKey());
      PlacementRules.effect(taint.getEffect())
          .filter(effect -> !key.isBlank() && !key.equals(Keys.RESERVED))
          .ifPresent(effect -> node.taint(Taint.of(key, nullToEmpty(taint.getValue()), effect)));
    }
    boolean unready =
        orEmpty(status.getConditions()).stream()
            .anyMatch(it -> "Ready".equals(it.getType()) && !"True".equals(it.getStatus()));
    return node.ready(!unready).cordoned(Boolean.TRUE.equals(spec.getUnschedulable())).build();
  }

  /** Whether a resource is a vendor's count of cards, and so repeats what {@code gpu} says. */
  public static boolean countsCards(String resource) {
    return Arrays.stream(Vendor.values())
        .anyMatch(vendor -> vendor.resource().name().equals(resource));
  }

  /** Whether a card's model was read from a label, and is not just its vendor's name. */
  public static boolean isModel(String model) {
    return Arrays.stream(Vendor.values()).noneMatch(vendor -> vendor.defaultModel.equals(model));
  }

  /** A node has one vendor's cards, and pods that ask for another's must not be given them. */
  private static Resources withoutOtherCards(Resources allocatable, Optional<Vendor> own) {
    Resources rest = allocatable;
    for (Vendor vendor : Vendor.in(allocatable)) {
      rest = own.equals(Optional.of(vendor)) ? rest : rest.without(vendor.resource());
    }
    return rest.without(Vendor.MILLICORES).without(Vendor.INTEL_MEMORY).without(Resource.GPU);
  }

  private static Resources amounts(@Nullable Map<String, Quantity> quantities) {
    return Requests.amounts(quantities, "status", new Faults());
  }
}
