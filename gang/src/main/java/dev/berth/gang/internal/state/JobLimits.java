package dev.berth.gang.internal.state;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.GangPlacer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The limits that placement must keep to, and those that it tries first. */
record JobLimits(DispatcherState state) implements GangPlacer.Limit {
  @Override
  public @Nullable Reason exceeded(Job job, Resources more) {
    return state.overLimit(job, more);
  }

  @Override
  public @Nullable Reason exceededByBooked(Job job, List<Allocation> pods) {
    Resources total = state.chargeFor(job, pods);
    return state.overLimit(job, total, total);
  }

  /** Its queue's own card models, and then those that no other queue would take back. */
  List<GangPlacer.Limit> preferred(PlacementRequest request) {
    if (!request.job().chargesModels()) {
      return List.of();
    }
    List<GangPlacer.Limit> limits = new ArrayList<>(state.modelGuarantees(request));
    Set<String> usable = request.job().cardModels();
    if (usable.size() > 1
        && Iterables.all(request.podSets(), podSet -> podSet.pod().nodePreferences().isEmpty())) {
      List<Resource> owed =
          usable.stream().filter(model -> isOwed(model, request)).map(Resource::gpu).toList();
      if (!owed.isEmpty() && owed.size() < usable.size()) {
        limits.add(
            (job, more) ->
                owed.stream()
                    .filter(model -> more.get(model) > 0)
                    .map(
                        model ->
                            Reason.of(ReasonCode.QUEUE_GUARANTEE, "", "is guaranteed to others")
                                .withShortage(new Shortage(model, more.get(model), 0)))
                    .findFirst()
                    .orElse(null));
      }
    }
    return limits;
  }

  private boolean isOwed(String model, PlacementRequest request) {
    long owed = state.policy().quota().owedToOthers(request.job(), model);
    BitSet nodes = state.jobs().cardModels().nodesWith(Set.of(model));
    nodes.and(state.ledger().columns().freeCards.with(0));
    return owed > 0
        && nodes.stream().mapToLong(slot -> state.ledger().columns().freeGpu[slot]).sum()
                - request.least().get(Resource.GPU)
            < owed;
  }
}
