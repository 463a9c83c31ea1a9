package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.Reads;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The second pass, made only on failure or request, that says why nodes do not fit. */
final class Diagnosis {
  private record Refusal(Pod pod, int nodeCount, List<Reason> reasons, boolean neverFits)
      implements Refused {
    Refusal {
      reasons = List.copyOf(reasons);
    }

    @Override
    public String explain() {
      StringJoiner text = new StringJoiner("; ", "0/" + nodeCount + " nodes fit: ", "");
      for (Reason reason : reasons) {
        text.add(
            reason.nodeCount() == 0
                ? reason.message()
                : reason.nodeCount() + " " + reason.message());
      }
      return text.toString();
    }
  }

  private record Verdict(String node, List<Reason> reasons, GpuSet gpus, List<ScorePart> scores)
      implements NodeVerdict {
    Verdict {
      reasons = List.copyOf(reasons);
      scores = List.copyOf(scores);
    }
  }

  private final Evaluator evaluator;
  private final NodeFit needs;
  private final Pod pod;

  Diagnosis(Evaluator evaluator) {
    this.evaluator = evaluator;
    this.needs = evaluator.needs;
    this.pod = evaluator.pod;
  }

  /** Explains a search of this scope that found nothing. */
  Refused refusal(Ledger ledger, Scope scope) {
    int[] slots = scope.slots(ledger);
    int count = slots == null ? ledger.slotCount() : slots.length;
    Tally tally = new Tally();
    ColumnTally quick = new ColumnTally(needs, ledger.columns());
    Columns columns = ledger.columns();
    Multiset<NodeType> closed = HashMultiset.create();
    int nodes = count;
    int unselected = 0;
    for (int i = quick.countOrdinary(slots, 0, count);
        i < count;
        i = quick.countOrdinary(slots, i + 1, count)) {
      int slot = slots == null ? i : slots[i];
      if (!columns.sound[slot] && !ledger.at(slot).known()) {
        nodes--;
      } else if (!NodeRules.isOpenTo(pod.tolerations(), columns.type[slot])) {
        closed.add(columns.type[slot]);
      } else if (needs.selectsNodes && !needs.allowedOn(ledger.at(slot))) {
        unselected++;
      } else if (!columns.sound[slot] || !quick.explains(slot)) {
        explain(ledger.at(slot), tally);
      }
    }
    closed.forEachEntry((type, members) -> explainClosed(type, members, tally));
    if (unselected > 0) {
      addNodeRule(ReasonCode.NODE_AFFINITY, "", unselected, tally);
    }
    if (nodes == 0) {
      String message =
          scope.isAll() ? "there are no nodes" : "no known node is among those allowed";
      return new Refusal(pod, 0, List.of(Reason.of(ReasonCode.NO_NODES, "", message)), true);
    }
    quick.addTo(tally);
    boolean neverFits = true;
    for (int i = 0; i < count && neverFits; i++) {
      int slot = slots == null ? i : slots[i];
      neverFits = !needs.mayFitEmptied(columns, slot) || !couldEverFit(ledger.at(slot));
    }
    return new Refusal(pod, nodes, tally.reasons(), neverFits);
  }

  boolean couldEverFit(NodeState node) {
    if (!needs.fitsEmptied(node)) {
      return false;
    }
    for (Spread spread : pod.spreads()) {
      if (spread.required() && node.label(spread.topologyKey()) == null) {
        return false;
      }
    }
    return evaluator.checks.stream()
        .allMatch(check -> check.filter().reads() != Reads.NODE_SPEC || check.allows(node));
  }

  NodeVerdict verdict(NodeState node) {
    Tally tally = new Tally();
    explain(node, tally);
    List<Reason> reasons = tally.reasons();
    if (!reasons.isEmpty()) {
      return new Verdict(node.name(), reasons, GpuSet.of(), List.of());
    }
    List<GpuSet> gpus = evaluator.gpus(node);
    List<ScorePart> parts = new ArrayList<>();
    for (Rating rating : evaluator.ratings) {
      double points = (double) rating.rate(node, gpus) / Rating.STEPS;
      parts.add(new ScorePart(rating.plugin.name(), points, rating.weight));
    }
    return new Verdict(node.name(), reasons, Allocation.of(pod, node, gpus).gpus(), parts);
  }

  private void explain(NodeState node, Tally tally) {
    if (!NodeRules.isOpenTo(pod.tolerations(), node.type())) {
      explainClosed(node.type(), 1, tally);
      return;
    }
    if (!needs.allowedOn(node)) {
      addNodeRule(ReasonCode.NODE_AFFINITY, "", 1, tally);
      return;
    }
    boolean cardsFit = CardFit.fits(pod, node, NodeRanker.ALL_GPUS);
    if (!cardsFit || !needs.hasRoomBesidesGpus(node)) {
      for (Resource resource : pod.requests().names()) {
        long asked = pod.requests().get(resource);
        if (!resource.equals(Resource.GPU) && asked > node.free(resource)) {
          tally.addShort(ReasonCode.INSUFFICIENT_RESOURCE, resource, asked, node.free(resource), 1);
        }
      }
      if (!cardsFit) {
        CardDiagnosis.explain(pod, node, tally);
      }
      return;
    }
    NodeRanker ranker = evaluator.ranker;
    if (ranker != null && ranker.rank(node) == NodeRanker.REFUSED) {
      tally.add(ranker.reason(node));
      return;
    }
    for (Check check : evaluator.checks) {
      if (!check.allows(node)) {
        tally.add(check.reason(node));
        return;
      }
    }
  }

  private void explainClosed(NodeType type, int nodes, Tally tally) {
    ReasonCode code = requireNonNull(NodeRules.closedTo(pod.tolerations(), type));
    String subject =
        code == ReasonCode.TAINT
            ? requireNonNull(NodeRules.untolerated(pod.tolerations(), type)).key()
            : "";
    addNodeRule(code, subject, nodes, tally);
  }

  private static void addNodeRule(ReasonCode code, String subject, int nodes, Tally tally) {
    tally.add(code, subject, nodes, () -> Reason.of(code, subject, phrase(code, subject)));
  }

  private static String phrase(ReasonCode nodeRule, String subject) {
    return switch (nodeRule) {
      case NODE_NOT_READY -> "not ready";
      case NODE_CORDONED -> "cordoned";
      case TAINT -> "tainted with " + subject;
      default -> "outside the node selector or affinity";
    };
  }
}
