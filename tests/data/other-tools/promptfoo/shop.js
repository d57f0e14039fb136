module.exports = class {
  id() { return 'shop'; }
  async callApi(prompt) {
    const tokenUsage = {prompt: 7, completion: 3, total: 10};
    if (prompt.includes('down')) return {error: 'API error: 503 Service Unavailable'};
    if (prompt.includes('long')) return {output: 'yes, and', finishReason: 'length', tokenUsage, cost: 0.002};
    if (prompt.includes('data')) return {output: {reply: 'yes'}, tokenUsage, cost: 0.001};
    return {output: prompt.includes('good') ? 'yes' : 'no', finishReason: 'stop', tokenUsage, cost: 0.001};
  }
};
