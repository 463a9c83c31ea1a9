package dev.berth.gang.internal.storage;

import dev.berth.gang.internal.policy.FairShare;
import dev.berth.gang.internal.state.UsageHistory;
import java.time.Instant;

/** What is stored of one account's past usage. */
record UsageEntry(FairShare.Account account, UsageHistory.Entry entry) {
  Fields write() {
    return new Fields()
        .put("queue", account.queue(), "")
        .put("user", account.user(), "")
        .put("mean", entry.mean(), 0.0)
        .put("share", entry.share(), 0.0)
        .put("since", entry.since());
  }

  static UsageEntry read(Fields fields) {
    return new UsageEntry(
        new FairShare.Account(
            fields.optional("queue").orElse(""), fields.optional("user").orElse("")),
        new UsageHistory.Entry(
            fields.amount("mean"), fields.amount("share"), Instant.parse(fields.text("since"))));
  }
}
