package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;
import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a pod's containers ask for, and what kube-scheduler makes of that for the whole pod. */
final class Requests {
  private static final Resources DEFAULT_REQUESTS =
      Resources.parse(Map.of("cpu", "100m", "memory", "200Mi"));
  private static final int MAX_RESOURCES = 64;

  /** A sidecar runs from its place among the init containers until the pod ends. */
  record Init(Resources amounts, boolean sidecar) {}

  private final List<Resources> containers = new ArrayList<>();
  private final List<Init> inits = new ArrayList<>();
  private final Resources overhead;
  private final Resources podLevel;

  Requests(io.fabric8.kubernetes.api.model.Pod pod, Faults faults) {
    this(pod, Set.of(), faults);
  }

  /** Leaves some resources out of its containers. */
  Requests(io.fabric8.kubernetes.api.model.Pod pod, Set<String> leftOut, Faults faults) {
    PodSpec spec = Fields.spec(pod);
    PodStatus status = requireNonNullElseGet(pod.getStatus(), PodStatus::new);
    boolean infeasible =
        orEmpty(status.getConditions()).stream()
            .anyMatch(
                it ->
                    "PodResizePending".equals(it.getType()) && "Infeasible".equals(it.getReason()));
    for (Container container : orEmpty(spec.getContainers())) {
      containers.add(
          without(leftOut, of(container, status.getContainerStatuses(), infeasible, faults)));
    }
    for (Container container : orEmpty(spec.getInitContainers())) {
      inits.add(
          new Init(
              without(
                  leftOut, of(container, status.getInitContainerStatuses(), infeasible, faults)),
              isSidecar(container)));
    }
    overhead = amounts(spec.getOverhead(), "spec.overhead", faults);
    podLevel = podLevel(spec.getResources(), faults);
  }

  private static Resources without(Set<String> names, Resources amounts) {
    Resources rest = amounts;
    for (Resource resource : amounts.extendedNames()) {
      rest = names.contains(resource.name()) ? rest.without(resource) : rest;
    }
    return rest;
  }

  static boolean isSidecar(Container initContainer) {
    return "Always".equals(initContainer.getRestartPolicy());
  }

  /** One entry for each of {@code spec.containers}. */
  List<Resources> containers() {
    return containers;
  }

  List<Init> inits() {
    return inits;
  }

  Resources effective() {
    return overlay(peak(Resources.none()), podLevel).plus(overhead);
  }

  /**
   * As {@link #effective}, with default requests for each container that lists no cpu or no memory.
   */
  Resources assumed() {
    return overlay(peak(DEFAULT_REQUESTS), podLevel).plus(overhead);
  }

  private Resources peak(Resources defaults) {
    Resources running = Resources.none();
    Resources starting = Resources.none();
    for (Init init : inits) {
      Resources together = running.plus(overlay(defaults, init.amounts()));
      if (init.sidecar()) {
        running = together;
      } else {
        starting = max(starting, together);
      }
    }
    for (Resources container : containers) {
      running = running.plus(overlay(defaults, container));
    }
    return max(running, starting);
  }

  /** The API server makes a lone pod-level limit the request only if no container has one. */
  private Resources podLevel(@Nullable ResourceRequirements stated, Faults faults) {
    if (stated == null) {
      return Resources.none();
    }
    Resources limits = amounts(stated.getLimits(), "spec.resources.limits", faults);
    for (Resource listed : peak(Resources.none()).names()) {
      limits = listed.name().startsWith("hugepages-") ? limits : limits.without(listed);
    }
    return overlay(limits, amounts(stated.getRequests(), "spec.resources.requests", faults));
  }

  private static Resources of(
      Container container,
      @Nullable List<ContainerStatus> statuses,
      boolean infeasible,
      Faults faults) {
    String place = "container " + quoted(container.getName());
    ResourceRequirements stated = container.getResources();
    Resources amounts =
        stated == null
            ? Resources.none()
            : overlay(
                amounts(stated.getLimits(), place, faults),
                amounts(stated.getRequests(), place, faults));
    // While a container is resized in place it holds the larger of the old and new amounts, unless
    // the kubelet has found that the new ones can never fit.
    for (ContainerStatus status : orEmpty(statuses)) {
      if (Objects.equals(status.getName(), container.getName())) {
        Resources has = amounts(status.getAllocatedResources(), place, faults);
        if (status.getResources() != null) {
          has = max(has, amounts(status.getResources().getRequests(), place, faults));
        }
        // Only cpu and memory can be resized.
        boolean keepsOld = infeasible && status.getResources() != null;
        amounts =
            max(keepsOld ? amounts.without(Resource.CPU).without(Resource.MEMORY) : amounts, has);
      }
    }
    return amounts;
  }

  static Resources amounts(
      @Nullable Map<String, Quantity> quantities, String place, Faults faults) {
    Resources amounts = Resources.none();
    if (quantities == null) {
      return amounts;
    }
    for (Map.Entry<String, Quantity> listed : quantities.entrySet()) {
      try {
        Resource resource = Resource.of(listed.getKey());
        long amount = resource.parse(Fields.text(listed.getValue()));
        boolean builtIn = resource.compareTo(Resource.PODS) <= 0;
        checkArgument(
            builtIn
                || amounts.extendedNames().size() < MAX_RESOURCES
                || Nodes.countsCards(resource.name()),
            "lists too many resources; the limit is %s",
            MAX_RESOURCES);
        amounts = builtIn || amount > 0 ? amounts.with(resource, amount) : amounts;
      } catch (IllegalArgumentException e) {
        faults.add(Refusal.Cause.BAD_SPEC, place, nullToEmpty(e.getMessage()));
      }
    }
    return amounts;
  }

  private static Resources overlay(Resources under, Resources over) {
    if (under.isEmpty()) {
      return over;
    }
    Resources result = under;
    for (Resource resource : over.names()) {
      result = result.with(resource, over.get(resource));
    }
    return result;
  }

  private static Resources max(Resources first, Resources second) {
    return first.plus(second.minus(first));
  }
}
