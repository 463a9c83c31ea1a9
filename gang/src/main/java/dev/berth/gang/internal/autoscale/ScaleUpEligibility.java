package dev.berth.gang.internal.autoscale;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.model.Gang;
import dev.berth.topology.Domain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Tells which waiting pods no new node could help, whatever it is like. */
final class ScaleUpEligibility {
  private final Ledger ledger;
  private final List<Job> waiting;

  /** By a required affinity term and its pod's namespace, whether any pod matches. */
  private final Map<Map.Entry<PodAffinity, String>, Boolean> partners = new HashMap<>();

  ScaleUpEligibility(Ledger ledger, List<Job> waiting) {
    this.ledger = ledger;
    this.waiting = waiting;
  }

  /** A new node is in no cell, on no list of names, and not the one that a gang is tied to. */
  boolean couldHelp(Job job) {
    Gang spec = job.spec();
    String level = spec.within().orElse("");
    boolean tiedToItsNode =
        (level.equals(Domain.NODE) || level.equals(Node.HOSTNAME))
            && !job.liveAllocations().isEmpty();
    return !job.guaranteed()
        && spec.cardType().isEmpty()
        && spec.allowedNodes().isEmpty()
        && !tiedToItsNode;
  }

  boolean couldHelp(Pod pod) {
    return !pod.nodeSelector().containsKey(Node.HOSTNAME)
        && (pod.nodeAffinity().isEmpty()
            || !pod.nodeAffinity().stream().allMatch(ScaleUpEligibility::listsNames))
        && pod.volumeAffinities().stream()
            .noneMatch(volume -> volume.terms().stream().allMatch(ScaleUpEligibility::listsNames))
        && !lacksPartner(pod);
  }

  /** Whether it must be near a pod that neither runs nor waits. */
  boolean lacksPartner(Pod pod) {
    for (PodAffinity term : pod.podAffinities()) {
      if (term.required()
          && !term.anti()
          && !partners.computeIfAbsent(
              Map.entry(term, pod.namespace()),
              unused -> everyPod().anyMatch(other -> term.selects(pod.namespace(), other)))) {
        return true;
      }
    }
    return false;
  }

  private Stream<Pod> everyPod() {
    return Stream.concat(
        ledger.nodes().stream().flatMap(node -> node.allocations().stream()).map(Allocation::pod),
        waiting.stream().flatMap(job -> job.pendingTasks().stream()).map(Task::pod));
  }

  private static boolean listsNames(Selector term) {
    return term.conditions().stream()
        .filter(condition -> condition.operator() == Selector.Operator.IN)
        .map(Selector.Condition::key)
        .anyMatch(key -> key.equals(Selector.NODE_NAME) || key.equals(Node.HOSTNAME));
  }
}
