package dev.berth.core.internal.diagnosis;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Refused;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.NodeType;
import dev.berth.core.internal.ledger.Slots;
import dev.berth.core.internal.rules.NodeRules;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Spread;
import dev.berth.core.plugin.Reads;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The second pass, made only on failure or request, that says why nodes do not fit. */
public final class Diagnosis {
  private record Refusal(Pod pod, int nodeCount, List<Reason> reasons, boolean neverFits)
      implements Refused {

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
      implements NodeVerdict {}

  private final Evaluator evaluator;
  private final NodeFit fit;
  private final Pod pod;

  public Diagnosis(Evaluator evaluator) {
    this.evaluator = evaluator;
    this.fit = evaluator.fit();
    this.pod = evaluator.pod();
  }

  /**
   * Explains a search that found nothing in these slots, or with null in any. The pod's rules allow
   * {@code allowed}.
   */
  public Refused refusal(Ledger ledger, int @Nullable [] slots, BitSet allowed) {
    int count = slots == null ? ledger.slotCount() : slots.length;
    ReasonCounts tally = new ReasonCounts();
    ColumnDiagnosis quick = new ColumnDiagnosis(pod, fit, ledger.columns());
    Columns columns = ledger.columns();
    Multiset<NodeType> refused = HashMultiset.create();
    int nodes = count;
    for (int i = quick.countOrdinary(slots, 0, count);
        i < count;
        i = quick.countOrdinary(slots, i + 1, count)) {
      int slot = slots == null ? i : slots[i];
      if (!columns.sound[slot] && !ledger.at(slot).known()) {
        nodes--;
      } else if (!allowed.get(slot)) {
        refused.add(columns.type[slot]);
      } else if (!columns.sound[slot] || !quick.explains(slot)) {
        explain(ledger.at(slot), tally);
      }
    }
    quick.addTo(tally);
    explainRefused(refused, tally);
    return conclude(ledger, slots, allowed, nodes, tally);
  }

  /**
   * The same for all nodes, from a census. The pod takes a share of cards, and the columns tell its
   * room.
   */
  public Refused refusal(Ledger ledger, RoomCensus census, BitSet allowed) {
    census.catchUp();
    Columns columns = ledger.columns();
    ReasonCounts tally = new ReasonCounts();
    ColumnDiagnosis quick = new ColumnDiagnosis(pod, fit, columns);
    quick.count(census);
    quick.addTo(tally);
    explainRefused(census.refused, tally);
    for (int slot = census.unsound.nextSetBit(0);
        slot >= 0;
        slot = census.unsound.nextSetBit(slot + 1)) {
      explain(ledger.at(slot), tally);
    }
    BitSet roomy = fit.candidates(columns);
    for (int slot = Slots.next(allowed, roomy, 0);
        slot >= 0;
        slot = Slots.next(allowed, roomy, slot + 1)) {
      if (columns.sound[slot] && fit.mayFit(columns, slot)) {
        explain(ledger.at(slot), tally);
      }
    }
    return conclude(
        ledger,
        null,
        allowed,
        census.refused.size() + census.cards.size() + census.unsound.cardinality(),
        tally);
  }

  private void explainRefused(Multiset<NodeType> refused, ReasonCounts tally) {
    refused.forEachEntry(
        (type, nodes) -> {
          if (NodeRules.isOpenTo(pod.tolerations(), type)) {
            tally.add(NodeRules.unselected(pod), nodes);
          } else {
            explainClosed(type, nodes, tally);
          }
        });
  }

  private Refused conclude(
      Ledger ledger, int @Nullable [] slots, BitSet allowed, int nodes, ReasonCounts tally) {
    if (nodes == 0) {
      String message =
          slots == null ? "there are no nodes" : "no known node is among those allowed";
      return new Refusal(pod, 0, List.of(Reason.of(ReasonCode.NO_NODES, "", message)), true);
    }
    boolean couldFit =
        slots == null
            ? couldEverFit(ledger, allowed)
            : Arrays.stream(slots)
                .anyMatch(slot -> allowed.get(slot) && couldEverFit(ledger, slot));
    return new Refusal(pod, nodes, tally.reasons(), !couldFit);
  }

  /** Whether the pod could go to one of these nodes with all but permanent pods gone. */
  public boolean couldEverFit(Ledger ledger, BitSet allowed) {
    int slot = allowed.nextSetBit(0);
    while (slot >= 0 && !couldEverFit(ledger, slot)) {
      slot = allowed.nextSetBit(slot + 1);
    }
    return slot >= 0;
  }

  private boolean couldEverFit(Ledger ledger, int slot) {
    return fit.mayFitEmptied(ledger.columns(), slot) && couldEverFit(ledger.at(slot));
  }

  private boolean couldEverFit(NodeState node) {
    if (!fit.fitsEmptied(node)) {
      return false;
    }
    for (Spread spread : pod.spreads()) {
      if (spread.required() && node.label(spread.topologyKey()) == null) {
        return false;
      }
    }
    return evaluator.passesFilters(node, reads -> reads == Reads.NODE_SPEC);
  }

  public NodeVerdict verdict(NodeState node) {
    ReasonCounts tally = new ReasonCounts();
    explain(node, tally);
    List<Reason> reasons = tally.reasons();
    if (!reasons.isEmpty()) {
      return new Verdict(node.name(), reasons, GpuSet.of(), List.of());
    }
    Allocation placed = evaluator.allocate(node);
    return new Verdict(
        node.name(), reasons, placed.gpus(), evaluator.scoreParts(node, placed.gpusByClaim()));
  }

  private void explain(NodeState node, ReasonCounts tally) {
    if (!NodeRules.isOpenTo(pod.tolerations(), node.type())) {
      explainClosed(node.type(), 1, tally);
      return;
    }
    if (!fit.allowedOn(node)) {
      tally.add(NodeRules.unselected(pod), 1);
      return;
    }
    boolean cardsFit = CardFit.fits(pod, node, NodeRanker.ALL_GPUS);
    if (!cardsFit || !fit.hasRoomBesidesGpus(node)) {
      for (Resource resource : pod.requests().names()) {
        long asked = pod.requests().get(resource);
        if (!resource.equals(Resource.GPU) && asked > node.free(resource)) {
          tally.addShort(ReasonCode.INSUFFICIENT_RESOURCE, resource, asked, node.free(resource), 1);
        }
      }
      if (!cardsFit && CardFit.fits(DeviceFit.statedClaims(pod), node, NodeRanker.ALL_GPUS)) {
        DeviceDiagnosis.explain(pod, node, tally);
      } else if (!cardsFit) {
        CardDiagnosis.explain(pod, node, tally);
      }
      return;
    }
    Reason refusal = evaluator.refusal(node);
    if (refusal != null) {
      tally.add(refusal, 1);
    }
  }

  private void explainClosed(NodeType type, int nodes, ReasonCounts tally) {
    ReasonCode code = requireNonNull(NodeRules.closedTo(pod.tolerations(), type));
    String subject =
        code == ReasonCode.TAINT
            ? requireNonNull(NodeRules.untolerated(pod.tolerations(), type)).key()
            : "";
    String message =
        switch (code) {
          case NODE_NOT_READY -> "not ready";
          case NODE_CORDONED -> "cordoned";
          default -> "tainted with " + subject;
        };
    tally.add(Reason.of(code, subject, message), nodes);
  }
}
