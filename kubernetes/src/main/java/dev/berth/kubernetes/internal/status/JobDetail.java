package dev.berth.kubernetes.internal.status;

import dev.berth.core.decision.Reason;
import dev.berth.gang.model.GangStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * One job in full.
 *
 * @param status absent if all its pods were refused, so that the dispatcher does not know it
 * @param refused the pods that were refused
 * @param reasons why those were, and then why the others wait
 * @param cards the thousandths of a card that its unbound pods ask for
 */
record JobDetail(
    JobLine line,
    Optional<GangStatus> status,
    List<String> refused,
    List<Reason> reasons,
    int unboundPods,
    long cards,
    Instant createdAt) {}
