package dev.berth.kubernetes.internal.serve;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.gang.model.Gang;
import dev.berth.kubernetes.internal.report.Wording;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.wire.Offer;
import dev.berth.kubernetes.internal.wire.Replies;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Filter and prioritize that plan nothing: each pod is judged alone, against the bound pods. */
final class StatelessVerbs {
  private static final int TOP_SCORE = 10;
  private static final String UNKNOWN_NODE = "Berth has not seen the node yet";

  private final Books books;
  private final Feed feed;

  StatelessVerbs(Books books, Feed feed) {
    this.books = books;
    this.feed = feed;
  }

  byte[] filter(Offer offer) {
    TranslatedPod pod = read(offer);
    if (pod.refusal().isPresent()) {
      return offer.refuse(pod.refusal().get().phrase());
    }
    Map<String, NodeVerdict> verdicts = verdicts(pod, offer);
    return offer.judge(
        node -> {
          NodeVerdict verdict = verdicts.get(node);
          if (verdict == null) {
            return UNKNOWN_NODE;
          }
          return verdict.fits() ? null : Phrases.ofNode(Wording.readable(verdict.reasons()).get(0));
        });
  }

  /** Spreads the totals over all of 0 to 10, since eleven steps would hide most differences. */
  byte[] prioritize(Offer offer) {
    Map<String, NodeVerdict> verdicts = verdicts(read(offer), offer);
    verdicts.values().removeIf(verdict -> !verdict.fits());
    DoubleSummaryStatistics totals =
        verdicts.values().stream().mapToDouble(NodeVerdict::total).summaryStatistics();
    double range = totals.getMax() - totals.getMin();
    Map<String, Integer> scores = new LinkedHashMap<>();
    for (String node : offer.names()) {
      NodeVerdict verdict = verdicts.get(node);
      double part =
          verdict == null ? 0 : range == 0 ? 1 : (verdict.total() - totals.getMin()) / range;
      scores.put(node, (int) (part * TOP_SCORE));
    }
    return Replies.scores(scores);
  }

  private TranslatedPod read(Offer offer) {
    io.fabric8.kubernetes.api.model.Pod source =
        offer.pod().as(io.fabric8.kubernetes.api.model.Pod.class);
    return books.locked(() -> feed.reader.read(source, Set.of()));
  }

  private Map<String, NodeVerdict> verdicts(TranslatedPod pod, Offer offer) {
    // No pod's name has a space, so this one is not in use.
    Gang alone = Gang.of(pod.pod().withName(pod.name() + " offered"));
    List<NodeVerdict> all =
        books.locked(
            () -> {
              feed.flush();
              return books.dispatcher.verdicts(alone);
            });
    Set<String> offered = new HashSet<>(offer.names());
    Map<String, NodeVerdict> byNode = new HashMap<>();
    all.stream()
        .filter(verdict -> offered.contains(verdict.node()))
        .forEach(verdict -> byNode.put(verdict.node(), verdict));
    return byNode;
  }
}
