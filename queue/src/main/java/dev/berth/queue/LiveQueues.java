package dev.berth.queue;

import dev.berth.gang.internal.SharingRules;
import java.util.List;

/** Takes calls from outside to the dispatcher's lock. */
final class LiveQueues extends SharingRules.Source implements Queues {
  private final QueueRules rules;

  LiveQueues(List<Queue> topLevel) {
    rules = new QueueRules(new Tree(List.copyOf(topLevel)));
  }

  @Override
  protected SharingRules rules() {
    return rules;
  }

  @Override
  public void update(List<Queue> topLevel) {
    Tree next = new Tree(List.copyOf(topLevel));
    rules
        .office()
        .call(
            () -> {
              rules.replace(next);
              return next;
            });
  }

  @Override
  public List<QueueUsage> usage() {
    return rules.office().call(() -> new UsageReport(rules).rows());
  }

  @Override
  public Demand demand() {
    return rules.office().call(() -> new DemandCount(rules).count());
  }

  @Override
  public NodeProposal propose(List<NodeTemplate> templates) {
    return rules.office().call(() -> new Proposer(rules, List.copyOf(templates)).propose());
  }
}
