package dev.berth.core.internal.rules;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.HostPort;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.DomainCounts;
import dev.berth.core.plugin.HeldAffinity;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Reads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Host ports, pod affinity, anti-affinity in both directions, and topology spread. */
public final class PodRules {
  private PodRules() {}

  /** Returns the rules that apply to this pod now. */
  public static List<PodRule> of(Pod pod, CountingView cluster) {
    List<HeldAffinity> held = cluster.affinitiesSelecting(pod);
    if (held.isEmpty()
        && pod.hostPorts().isEmpty()
        && pod.spreads().isEmpty()
        && pod.podAffinities().isEmpty()) {
      return List.of();
    }
    List<PodRule> rules = new ArrayList<>();
    if (!pod.hostPorts().isEmpty()) {
      rules.add(new FreePorts(pod.hostPorts()));
    }
    for (Spread spread : pod.spreads()) {
      if (spread.required()) {
        rules.add(EvenSpread.of(pod, spread, cluster.counter(pod, spread)));
      }
    }
    addAffinity(pod, cluster, rules);
    for (PodAffinity term : pod.podAffinities()) {
      if (term.required() && term.anti()) {
        rules.add(new Apart(ReasonCode.POD_ANTI_AFFINITY, term, cluster.count(pod, term)));
      }
    }
    int firstHeld = rules.size();
    for (HeldAffinity other : held) {
      if (other.term().required() && other.term().anti()) {
        rules.add(new Apart(ReasonCode.EXISTING_ANTI_AFFINITY, other.term(), other.holders()));
      }
    }
    // The order in which placed pods arrived must not show in reasons.
    rules
        .subList(firstHeld, rules.size())
        .sort(Comparator.comparing(rule -> ((Apart) rule).term().topologyKey()));
    return rules;
  }

  private static void addAffinity(Pod pod, CountingView cluster, List<PodRule> rules) {
    List<PodAffinity> terms = new ArrayList<>(pod.podAffinities());
    terms.removeIf(term -> term.anti() || !term.required());
    List<Counter> counters = new ArrayList<>();
    boolean firstOfItsKind = true;
    for (PodAffinity term : terms) {
      PodQuery.OfTerms query =
          new PodQuery.OfTerms(pod.namespace(), terms, DomainRule.of(term.topologyKey()));
      Counter counter = cluster.counter(query);
      counters.add(counter);
      firstOfItsKind &= counter.total() == 0 && query.selects(pod);
    }
    for (int i = 0; i < terms.size(); i++) {
      rules.add(new Together(terms.get(i).topologyKey(), counters.get(i), firstOfItsKind));
    }
  }

  /** Returns the first of these ports that a pod on the node has taken, or null. */
  public static @Nullable HostPort takenPort(List<HostPort> ports, NodeView node) {
    for (HostPort port : ports) {
      for (Placement placement : node.placements()) {
        for (HostPort taken : placement.pod().hostPorts()) {
          if (port.conflictsWith(taken)) {
            return port;
          }
        }
      }
    }
    return null;
  }

  private record FreePorts(List<HostPort> ports) implements PodRule {
    @Override
    public boolean allows(NodeView node) {
      return takenPort(ports, node) == null;
    }

    @Override
    public Reads reads() {
      return Reads.NODE_STATE;
    }

    @Override
    public Object key() {
      return ports;
    }

    @Override
    public Reason reason(NodeView node) {
      HostPort port = requireNonNull(takenPort(ports, node));
      String name = port.port() + "/" + port.protocol();
      return Reason.of(ReasonCode.HOST_PORT, name, "with host port " + name + " taken");
    }
  }

  /** A pod that selects itself may go first, or a group could never start. */
  private record Together(String topologyKey, DomainCounts counts, boolean firstOfItsKind)
      implements PodRule {
    @Override
    public boolean allows(NodeView node) {
      return firstOfItsKind ? node.label(topologyKey) != null : counts.at(node) > 0;
    }

    @Override
    public Reason reason(NodeView node) {
      return Reason.of(
              ReasonCode.POD_AFFINITY,
              topologyKey,
              "without a pod to be near in the same " + topologyKey)
          .withNewNodesCouldHelp(
              firstOfItsKind || (counts.total() > 0 && !topologyKey.equals(Node.HOSTNAME)));
    }
  }

  private record Apart(ReasonCode code, PodAffinity term, DomainCounts counts) implements PodRule {
    @Override
    public boolean allows(NodeView node) {
      return counts.at(node) == 0;
    }

    @Override
    public Reason reason(NodeView node) {
      String whom =
          code == ReasonCode.POD_ANTI_AFFINITY ? "a pod to avoid" : "a pod that avoids this one";
      return Reason.of(
          code, term.topologyKey(), "with " + whom + " in the same " + term.topologyKey());
    }
  }

  /** {@code limit} is the most pods that a domain may have before this one joins it. */
  private record EvenSpread(Spread spread, Counter counts, long limit, Supplier<Reason> tooSkewed)
      implements PodRule {
    static EvenSpread of(Pod pod, Spread spread, Counter counts) {
      boolean tooFewDomains = spread.minDomains() > 1 && counts.domains() < spread.minDomains();
      long min = tooFewDomains ? 0 : counts.min();
      int self = spread.selector().matches(pod.labels()) ? 1 : 0;
      return new EvenSpread(
          spread,
          counts,
          min + spread.maxSkew() - self,
          Suppliers.memoize(() -> tooSkewed(spread, counts, tooFewDomains)));
    }

    private static Reason tooSkewed(Spread spread, Counter counts, boolean tooFewDomains) {
      String cause =
          tooFewDomains
              ? "there are %d domains and minDomains is %d"
                  .formatted(counts.domains(), spread.minDomains())
              : "%s has %d".formatted(counts.emptiest(), counts.min());
      return Reason.of(
          ReasonCode.SPREAD,
          spread.topologyKey(),
          "past skew %d over %s (%s)".formatted(spread.maxSkew(), spread.topologyKey(), cause));
    }

    @Override
    public boolean allows(NodeView node) {
      return counts.hasAtMost(limit, node);
    }

    @Override
    public Reason reason(NodeView node) {
      String key = spread.topologyKey();
      return node.label(key) == null
          ? Reason.of(ReasonCode.MISSING_TOPOLOGY_LABEL, key, "without the label " + key)
          : tooSkewed.get();
    }
  }
}
