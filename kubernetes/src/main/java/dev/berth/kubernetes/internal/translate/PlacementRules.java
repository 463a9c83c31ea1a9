package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Strings.isNullOrEmpty;
import static com.google.common.base.Strings.nullToEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.orEmpty;
import static dev.berth.kubernetes.internal.translate.Fields.quoted;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.berth.core.model.HostPort;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Copies a pod's placement rules. A faulty rule is left out, and the others still hold. */
final class PlacementRules {
  private final Pod.Builder pod;
  private final Map<String, String> labels;
  private final Faults faults;

  private PlacementRules(Pod.Builder pod, Map<String, String> labels, Faults faults) {
    this.pod = pod;
    this.labels = labels;
    this.faults = faults;
  }

  static void copy(PodSpec spec, Map<String, String> labels, Pod.Builder pod, Faults faults) {
    PlacementRules rules = new PlacementRules(pod, labels, faults);
    orEmpty(spec.getNodeSelector()).forEach(pod::nodeSelector);
    rules.each(spec.getTolerations(), "spec.tolerations", rules::toleration);
    rules.each(
        spec.getTopologySpreadConstraints(), "spec.topologySpreadConstraints", rules::spread);
    if (spec.getAffinity() != null) {
      rules.nodeAffinity(spec.getAffinity().getNodeAffinity());
      rules.podAffinities(spec.getAffinity());
    }
    boolean hostNetwork = Boolean.TRUE.equals(spec.getHostNetwork());
    Stream.concat(
            orEmpty(spec.getContainers()).stream(),
            orEmpty(spec.getInitContainers()).stream().filter(Requests::isSidecar))
        .forEach(
            container ->
                rules.each(container.getPorts(), "ports", port -> rules.port(port, hostNetwork)));
  }

  static Optional<Taint.Effect> effect(@Nullable String name) {
    return switch (nullToEmpty(name)) {
      case "NoSchedule" -> Optional.of(Taint.Effect.NO_SCHEDULE);
      case "PreferNoSchedule" -> Optional.of(Taint.Effect.PREFER_NO_SCHEDULE);
      case "NoExecute" -> Optional.of(Taint.Effect.NO_EXECUTE);
      default -> Optional.empty();
    };
  }

  private <T> void each(@Nullable List<T> items, String place, Consumer<T> copy) {
    for (T item : orEmpty(items)) {
      faults.attempt(Refusal.Cause.BAD_SPEC, place, () -> copy.accept(item));
    }
  }

  private void toleration(io.fabric8.kubernetes.api.model.Toleration source) {
    if (Keys.RESERVED.equals(source.getKey())) {
      return; // Berth adds it, and knows its own reservations without the taint.
    }
    String key = nullToEmpty(source.getKey());
    String operator = isNullOrEmpty(source.getOperator()) ? "Equal" : source.getOperator();
    checkArgument(
        operator.equals("Equal") || operator.equals("Exists"),
        "operator is %s; use Equal or Exists",
        quoted(operator));
    Toleration toleration;
    if (key.isEmpty()) {
      toleration = Toleration.everything();
    } else {
      toleration =
          operator.equals("Exists")
              ? Toleration.of(key)
              : Toleration.of(key, nullToEmpty(source.getValue()));
    }
    Optional<Taint.Effect> effect = effect(source.getEffect());
    checkArgument(
        effect.isPresent() || isNullOrEmpty(source.getEffect()),
        "effect is %s; use NoSchedule, PreferNoSchedule or NoExecute",
        quoted(source.getEffect()));
    pod.toleration(effect.map(toleration::withEffect).orElse(toleration));
  }

  private void port(ContainerPort port, boolean hostNetwork) {
    int number = requireNonNullElse(port.getHostPort(), 0);
    if (number == 0 && hostNetwork) {
      number = requireNonNullElse(port.getContainerPort(), 0);
    }
    if (number != 0) {
      pod.hostPort(
          HostPort.of(number, nullToEmpty(port.getProtocol()), nullToEmpty(port.getHostIP())));
    }
  }

  private void nodeAffinity(@Nullable NodeAffinity affinity) {
    if (affinity == null) {
      return;
    }
    String place = "spec.affinity.nodeAffinity";
    if (affinity.getRequiredDuringSchedulingIgnoredDuringExecution() != null) {
      List<NodeSelectorTerm> terms =
          orEmpty(
              affinity.getRequiredDuringSchedulingIgnoredDuringExecution().getNodeSelectorTerms());
      each(terms, place, term -> pod.nodeAffinity(Selectors.of(term)));
      if (terms.isEmpty()) {
        pod.nodeAffinity(Selector.none());
      }
    }
    each(
        affinity.getPreferredDuringSchedulingIgnoredDuringExecution(),
        place,
        term ->
            pod.preferNodes(
                Selectors.of(term.getPreference()), requireNonNullElse(term.getWeight(), 0)));
  }

  private void podAffinities(Affinity affinity) {
    io.fabric8.kubernetes.api.model.PodAffinity near = affinity.getPodAffinity();
    if (near != null) {
      terms(
          near.getRequiredDuringSchedulingIgnoredDuringExecution(),
          near.getPreferredDuringSchedulingIgnoredDuringExecution(),
          false);
    }
    PodAntiAffinity away = affinity.getPodAntiAffinity();
    if (away != null) {
      terms(
          away.getRequiredDuringSchedulingIgnoredDuringExecution(),
          away.getPreferredDuringSchedulingIgnoredDuringExecution(),
          true);
    }
  }

  private void terms(
      @Nullable List<PodAffinityTerm> required,
      @Nullable List<WeightedPodAffinityTerm> preferred,
      boolean anti) {
    String place = anti ? "spec.affinity.podAntiAffinity" : "spec.affinity.podAffinity";
    each(required, place, term -> pod.podAffinity(term(term, anti)));
    each(
        preferred,
        place,
        weighted -> {
          PodAffinityTerm term =
              requireNonNullElseGet(weighted.getPodAffinityTerm(), PodAffinityTerm::new);
          pod.podAffinity(term(term, anti).preferred(requireNonNullElse(weighted.getWeight(), 0)));
        });
  }

  private PodAffinity term(PodAffinityTerm source, boolean anti) {
    Selector pods = Selectors.of(source.getLabelSelector());
    pods = Selectors.withOwnLabels(pods, source.getMatchLabelKeys(), Selector.Operator.IN, labels);
    pods =
        Selectors.withOwnLabels(
            pods, source.getMismatchLabelKeys(), Selector.Operator.NOT_IN, labels);
    String key = nullToEmpty(source.getTopologyKey());
    PodAffinity term =
        (anti ? PodAffinity.awayFrom(pods, key) : PodAffinity.beside(pods, key))
            .withNamespaces(orEmpty(source.getNamespaces()));
    return source.getNamespaceSelector() == null
        ? term
        : term.withNamespaceSelector(Selectors.of(source.getNamespaceSelector()));
  }

  private void spread(TopologySpreadConstraint source) {
    Selector pods =
        Selectors.withOwnLabels(
            Selectors.of(source.getLabelSelector()),
            source.getMatchLabelKeys(),
            Selector.Operator.IN,
            labels);
    // kube-scheduler counts no pods for an empty selector here.
    Selector counted = pods.conditions().isEmpty() ? Selector.none() : pods;
    pod.spread(
        Spread.of(
                counted,
                nullToEmpty(source.getTopologyKey()),
                requireNonNullElse(source.getMaxSkew(), 0))
            .withRequired(
                isFirst(
                    "whenUnsatisfiable",
                    source.getWhenUnsatisfiable(),
                    "DoNotSchedule",
                    "ScheduleAnyway"))
            .withMinDomains(requireNonNullElse(source.getMinDomains(), 1))
            .withHonorNodeAffinity(
                isFirst("nodeAffinityPolicy", source.getNodeAffinityPolicy(), "Honor", "Ignore"))
            .withHonorTaints(
                !isFirst("nodeTaintsPolicy", source.getNodeTaintsPolicy(), "Ignore", "Honor")));
  }

  /** Reads a choice of two, of which the first is the default. */
  private static boolean isFirst(String key, @Nullable String value, String first, String second) {
    checkArgument(
        value == null || value.equals(first) || value.equals(second),
        "%s is %s; use %s or %s",
        key,
        quoted(value),
        first,
        second);
    return !second.equals(value);
  }
}
