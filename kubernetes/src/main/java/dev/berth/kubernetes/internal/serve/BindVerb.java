package dev.berth.kubernetes.internal.serve;

import dev.berth.core.model.Placement;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.translate.Bindings;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.wire.BindRequest;
import dev.berth.kubernetes.internal.wire.Replies;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Binds a pod to the node that was planned for it, and to no other. */
final class BindVerb {
  /** The API server gives up on a request after a minute; until then a binding may still land. */
  private static final Duration DOUBT = Duration.ofSeconds(65);

  /** A binding to make, or if {@code pod} is null the reply to give at once. */
  private record Order(
      @Nullable Tracked pod,
      PlacementRecord record,
      Map<String, String> annotations,
      String error) {
    static Order none(String error) {
      return new Order(null, PlacementRecord.of(List.of()), Map.of(), error);
    }
  }

  private final Books books;
  private final Api api;
  private final Plans plans;
  private final Records records;
  private final PartialGangs partialGangs;
  private final Runnable decide;

  BindVerb(
      Books books,
      Api api,
      Plans plans,
      Records records,
      PartialGangs partialGangs,
      Runnable decide) {
    this.books = books;
    this.api = api;
    this.plans = plans;
    this.records = records;
    this.partialGangs = partialGangs;
    this.decide = decide;
  }

  byte[] bind(BindRequest request) {
    Order order = books.locked(() -> check(request));
    Tracked pod = order.pod();
    if (pod == null) {
      books.metrics.binds.labelValues(order.error().isEmpty() ? "repeated" : "unplanned").inc();
      return Replies.error(order.error());
    }
    Api.Answer answer = new Api.Answer(Api.NO_ANSWER, "the call failed");
    boolean bound = false;
    try {
      answer = pod.calls.bind(api, request.node(), order.annotations());
      bound = answer.ok() || pod.calls.isOn(api, request.node());
    } finally {
      conclude(pod, order, request.node(), bound, answer.refused());
    }
    books.metrics.binds.labelValues(bound ? "bound" : "failed").inc();
    return Replies.error(bound ? "" : "the binding failed: " + answer.problem());
  }

  private Order check(BindRequest request) {
    decide.run();
    Tracked pod = books.pods.get(Names.ofPod(request.namespace(), request.name(), request.uid()));
    if (pod == null || !pod.calls.uid().equals(request.uid())) {
      return Order.none("Berth knows no pod of this name and UID");
    }
    if (pod.node().equals(request.node())) {
      return Order.none("");
    }
    Placement plan = books.plan(pod).orElse(null);
    if (plan == null || !plan.node().equals(request.node())) {
      return Order.none("Berth has not planned the pod for this node");
    }
    if (pod.binding) {
      return Order.none("the pod is being bound already");
    }
    if (!books.inCharge()) {
      return Order.none("Berth is not the leader");
    }
    PlacementRecord record = books.dispatcher.record(pod.key).orElseThrow();
    Order order = new Order(pod, record, Bindings.annotations(pod.source, record, books.now()), "");
    pod.binding = true;
    return order;
  }

  private void conclude(Tracked pod, Order order, String node, boolean bound, boolean refused) {
    books.locked(
        () -> {
          pod.binding = false;
          if (!books.tracks(pod)) {
            return pod;
          }
          if (bound) {
            confirm(pod, order, node);
          } else if (!refused) {
            doubt(pod);
          } else if (!pod.inDoubt && books.plan(pod).isPresent()) {
            books.metrics.plansGivenUp.labelValues("bind_failed").inc();
            plans.release(pod, Duration.ZERO);
            plans.releaseIfUncommitted(pod.crew());
          }
          return pod;
        });
  }

  private void confirm(Tracked pod, Order order, String node) {
    pod.boundTo = node;
    pod.inDoubt = false;
    pod.crew().lastBoundAt = books.now();
    pod.crew().preempted = false;
    books.dispatcher.started(pod.key);
    partialGangs.look(pod.crew());
    if (!books.dispatcher.record(pod.key).equals(Optional.of(order.record()))) {
      records.update(pod);
    }
  }

  /** Keeps the plan, and so its cards, for as long as the binding could still take effect. */
  private void doubt(Tracked pod) {
    pod.inDoubt = true;
    int doubts = ++pod.doubts;
    books.after(DOUBT, () -> pod.inDoubt &= pod.doubts != doubts);
  }
}
